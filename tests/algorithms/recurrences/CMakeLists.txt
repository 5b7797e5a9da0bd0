upsweep_add_test(recurrences accuracy_test.cpp caller_test.cpp complex_test.cpp filter_test.cpp
                             recurrence_test.cpp slices_test.cpp types_test.cpp uses_test.cpp)
if(CMAKE_CXX_FLAGS MATCHES sanitize)
  target_compile_definitions(test_recurrences PRIVATE UPSWEEP_SANITIZED)
endif()

upsweep_add_example(discounted_returns)
add_test(NAME recurrences.example_discounted_returns COMMAND example_discounted_returns)
set_tests_properties(recurrences.example_discounted_returns PROPERTIES
                     PASS_REGULAR_EXPRESSION "returns 0.370.*ends at 0.010")

upsweep_add_example(horner)
add_test(NAME recurrences.example_horner COMMAND example_horner)
set_tests_properties(recurrences.example_horner PROPERTIES
                     PASS_REGULAR_EXPRESSION "= 9.210340372.*1t.2 -3t .2. .0.*93784 seconds")
