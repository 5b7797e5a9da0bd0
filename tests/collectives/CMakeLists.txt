upsweep_add_test(collectives algorithms_test.cpp checker_test.cpp combine_test.cpp hash_test.cpp
                 nodes_test.cpp)
