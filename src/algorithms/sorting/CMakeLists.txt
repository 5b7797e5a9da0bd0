target_sources(upsweep PRIVATE radix_sort.cpp sort.cpp)
upsweep_add_kernels(upsweep enumeration_sort.cpp float_quicksort.cpp quicksort.cpp)
target_link_libraries(upsweep PRIVATE hwy::hwy_contrib)
