upsweep_add_benchmark(sorting sorting.cpp)
target_link_libraries(bench_sorting PRIVATE hwy::hwy_contrib)
