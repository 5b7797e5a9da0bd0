upsweep_add_test(running running_test.cpp)
upsweep_add_test(rolling rolling_test.cpp)
