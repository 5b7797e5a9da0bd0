target_sources(upsweep PRIVATE copy_words.cpp radix_sort.cpp)
