upsweep_add_benchmark(sorting records.cpp sorting.cpp)
target_link_libraries(bench_sorting PRIVATE hwy::hwy_contrib)
