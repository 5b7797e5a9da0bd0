target_sources(upsweep PRIVATE table.cpp)
upsweep_add_kernels(upsweep compiled.cpp)
