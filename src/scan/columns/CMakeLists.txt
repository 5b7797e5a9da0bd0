target_sources(upsweep PRIVATE buffers.cpp driver.cpp)
upsweep_add_kernels(upsweep exact_columns.cpp rounding_columns.cpp)

# A job is written and then read at once, which stalls if neighbouring fields are read as one.
set_property(SOURCE driver.cpp exact_columns.cpp rounding_columns.cpp TARGET_DIRECTORY upsweep
             PROPERTY COMPILE_OPTIONS -fno-tree-slp-vectorize)
# GCC would give each row of a patch a pointer of its own, and run out of registers.
set_property(SOURCE exact_columns.cpp rounding_columns.cpp TARGET_DIRECTORY upsweep
             APPEND PROPERTY COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fno-ivopts>)
# The compiler vectorises log-sum-exp.
set_property(SOURCE rounding_columns.cpp TARGET_DIRECTORY upsweep APPEND PROPERTY COMPILE_OPTIONS
             $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic> -ftree-vectorize)
