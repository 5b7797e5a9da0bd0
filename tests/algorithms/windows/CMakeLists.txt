upsweep_add_test(windows rolling_test.cpp sliding_test.cpp)
