upsweep_add_test(running running_test.cpp)
