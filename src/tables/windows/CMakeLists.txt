target_sources(upsweep PRIVATE clock.cpp job.cpp)
upsweep_add_kernels(upsweep blocks.cpp queues.cpp)
