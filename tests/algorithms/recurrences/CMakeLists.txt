upsweep_add_test(recurrences recurrence_test.cpp uses_test.cpp)
