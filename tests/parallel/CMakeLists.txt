upsweep_add_test(parallel blocked_scan_test.cpp interrupt_test.cpp limits_test.cpp relay_test.cpp
                          team_test.cpp)
target_link_libraries(test_parallel PRIVATE TBB::tbb)
