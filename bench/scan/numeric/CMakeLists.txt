upsweep_add_benchmark(numeric numeric.cpp)
