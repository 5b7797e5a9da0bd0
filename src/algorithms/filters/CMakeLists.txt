target_sources(upsweep PRIVATE complex_recurrence.cpp filter.cpp)
upsweep_add_kernels(upsweep kernels.cpp)
