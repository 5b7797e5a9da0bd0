target_sources(upsweep PRIVATE checks.cpp chunked_sums.cpp float_search.cpp)
upsweep_add_kernels(upsweep wide_tree.cpp)
set_source_files_properties(checks.cpp TARGET_DIRECTORY upsweep PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
