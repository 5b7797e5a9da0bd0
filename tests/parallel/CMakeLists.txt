upsweep_add_test(parallel relay_test.cpp team_test.cpp)
target_link_libraries(test_parallel PRIVATE TBB::tbb)
