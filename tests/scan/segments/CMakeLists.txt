upsweep_add_test(segments segmented_test.cpp short_slices_test.cpp)

upsweep_add_example(balances)
add_test(NAME segments.example COMMAND example_balances)
set_tests_properties(segments.example PROPERTIES PASS_REGULAR_EXPRESSION
                     "account 7: 100 70 75, lowest 70\naccount 9: 20 -5, lowest -5\n")
