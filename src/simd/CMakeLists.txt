target_sources(upsweep PRIVATE isa.cpp memory.cpp)
upsweep_add_kernels(upsweep complex_product.cpp convert.cpp copy.cpp exact.cpp
                    log_sum.cpp product.cpp sum.cpp)

# The compiler vectorises this one.
set_source_files_properties(log_sum.cpp TARGET_DIRECTORY upsweep PROPERTIES COMPILE_OPTIONS
  "-ftree-vectorize;$<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic>")
