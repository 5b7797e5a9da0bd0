upsweep_add_test(sorting compaction_test.cpp radix_sort_test.cpp records_test.cpp)

upsweep_add_example(back_to_front)
add_test(NAME sorting.example COMMAND example_back_to_front)
set_tests_properties(sorting.example PROPERTIES PASS_REGULAR_EXPRESSION
                     "4 of 6 are visible; draw 4 0 5 2\n")

# The package tests run it, outside the checkout.
upsweep_add_example(cell_list)
