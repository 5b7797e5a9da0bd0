upsweep_add_test(trees catalogue_test.cpp operators_test.cpp sums_test.cpp values_test.cpp)

upsweep_add_example(weighted_sampling)
add_test(NAME trees.example_weighted_sampling COMMAND example_weighted_sampling)
set_tests_properties(trees.example_weighted_sampling PROPERTIES
                     PASS_REGULAR_EXPRESSION "^   0 winners held 0 .*148[56]... tickets are left")

upsweep_add_example(region_sum)
add_test(NAME trees.example_region_sum COMMAND example_region_sum)
set_tests_properties(trees.example_region_sum PROPERTIES
                     PASS_REGULAR_EXPRESSION "minute 5: +7[0-3].. of 10000")

add_executable(trees_fast_math fast_math.cpp)
upsweep_own_target(trees_fast_math)
target_link_libraries(trees_fast_math PRIVATE upsweep)
target_compile_options(trees_fast_math PRIVATE -Ofast)
add_test(NAME trees.fast_math COMMAND trees_fast_math)
