upsweep_add_test(parallel blocked_scan_test.cpp interrupt_test.cpp limits_test.cpp relay_test.cpp
                          team_test.cpp)
target_link_libraries(test_parallel PRIVATE TBB::tbb)

add_executable(test_first_call first_call.cpp)
upsweep_own_target(test_first_call)
target_link_libraries(test_first_call PRIVATE upsweep)
add_test(NAME parallel.first_call COMMAND test_first_call)
set_tests_properties(parallel.first_call PROPERTIES TIMEOUT 60)
