upsweep_add_test(sliding sliding_test.cpp)
