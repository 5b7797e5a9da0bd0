target_sources(upsweep PRIVATE radix_sort.cpp)
