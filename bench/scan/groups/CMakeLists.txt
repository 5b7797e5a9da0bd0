upsweep_add_benchmark(groups groups.cpp)
