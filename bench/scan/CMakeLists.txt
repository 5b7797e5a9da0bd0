upsweep_add_benchmark(scan operators.cpp sums.cpp)
add_subdirectory(segments)
