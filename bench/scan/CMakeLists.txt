upsweep_add_benchmark(scan operators.cpp sums.cpp)
add_subdirectory(groups)
add_subdirectory(numeric)
add_subdirectory(segments)
