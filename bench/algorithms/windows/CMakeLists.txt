upsweep_add_benchmark(windows windows.cpp)
