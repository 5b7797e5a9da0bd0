upsweep_add_test(networks network_test.cpp run_test.cpp)
