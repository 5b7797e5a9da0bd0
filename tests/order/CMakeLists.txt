upsweep_add_test(order hash_test.cpp order_test.cpp)
