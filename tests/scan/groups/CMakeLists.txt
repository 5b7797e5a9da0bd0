upsweep_add_test(groups grouped_test.cpp)
