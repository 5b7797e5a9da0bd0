upsweep_add_test(scan arguments_test.cpp axis_planner_test.cpp axis_test.cpp columns_test.cpp
                 exact_test.cpp float_test.cpp kernels_test.cpp lift_test.cpp types_test.cpp
                 user_axis_test.cpp user_operator_test.cpp wide_vectors_test.cpp)
target_link_libraries(test_scan PRIVATE hwy::hwy)
upsweep_add_test(ranges ranges_test.cpp shaped_test.cpp)
find_package(Eigen3 3.4 CONFIG REQUIRED)
target_link_libraries(test_ranges PRIVATE Eigen3::Eigen)
upsweep_add_test(catalogue catalogue_test.cpp)
add_subdirectory(groups)
add_subdirectory(numeric)
add_subdirectory(segments)
upsweep_add_test(engine engine_test.cpp)

upsweep_add_example(index_lines)
add_test(NAME scan.ExampleIndexesLines
         COMMAND example_index_lines ${PROJECT_SOURCE_DIR}/LICENSE 21 1)
set_tests_properties(scan.ExampleIndexesLines PROPERTIES PASS_REGULAR_EXPRESSION
                     "^21 lines, [0-9]+ bytes\n21: SOFTWARE.\n1: MIT License\n$")
