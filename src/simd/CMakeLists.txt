target_sources(upsweep PRIVATE isa.cpp)
upsweep_add_kernels(upsweep convert.cpp exact.cpp log_sum.cpp product.cpp sum.cpp)

# The compiler vectorises this one, which means computing both sides of each selection.
set_source_files_properties(log_sum.cpp TARGET_DIRECTORY upsweep PROPERTIES COMPILE_OPTIONS
  "-ftree-vectorize;-fno-trapping-math;$<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic>")
