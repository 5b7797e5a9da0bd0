target_sources(upsweep PRIVATE checks.cpp float_search.cpp node_vector.cpp)
upsweep_add_kernels(upsweep wide_tree.cpp)
