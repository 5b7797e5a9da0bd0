target_sources(upsweep PRIVATE compiled.cpp table.cpp)
upsweep_add_kernels(upsweep short_segments.cpp)
