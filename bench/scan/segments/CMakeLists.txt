upsweep_add_benchmark(segments segments.cpp)
