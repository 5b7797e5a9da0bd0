target_sources(upsweep PRIVATE clock.cpp job.cpp)
upsweep_add_kernels(upsweep blocks.cpp queues.cpp)

# The compiler vectorises the loops that read a strip.
set_property(SOURCE job.cpp TARGET_DIRECTORY upsweep PROPERTY COMPILE_OPTIONS
             $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic>)
# A queue's fields are written and then read at once, which stalls if neighbours are read as one.
set_property(SOURCE queues.cpp TARGET_DIRECTORY upsweep PROPERTY COMPILE_OPTIONS
             -fno-tree-slp-vectorize -fno-math-errno)
