target_sources(upsweep PRIVATE driver.cpp)
upsweep_add_kernels(upsweep exact_columns.cpp rounding_columns.cpp)

# A job is written and then read at once, which stalls if neighbouring fields are read as one.
set_source_files_properties(driver.cpp exact_columns.cpp TARGET_DIRECTORY upsweep PROPERTIES
  COMPILE_OPTIONS -fno-tree-slp-vectorize)
# The compiler vectorises log-sum-exp.
set_source_files_properties(rounding_columns.cpp TARGET_DIRECTORY upsweep PROPERTIES COMPILE_OPTIONS
  "-ftree-vectorize;-fno-tree-slp-vectorize;$<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic>")
