upsweep_add_test(scan arguments_test.cpp axis_test.cpp exact_test.cpp float_test.cpp user_operator_test.cpp)
add_subdirectory(segments)
