target_sources(upsweep PRIVATE compiled.cpp flat_rows.cpp table.cpp)
upsweep_add_kernels(upsweep exact_batch.cpp log_sum_batch.cpp rounding_batch.cpp)

# The compiler vectorises this one.
set_source_files_properties(log_sum_batch.cpp TARGET_DIRECTORY upsweep PROPERTIES COMPILE_OPTIONS
  "-ftree-vectorize;$<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic>")
