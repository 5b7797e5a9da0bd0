upsweep_add_test(numeric meaning_test.cpp signatures_test.cpp)
# The tests name the standard's policies, and run none of its parallel code.
target_compile_definitions(test_numeric PRIVATE _GLIBCXX_USE_TBB_PAR_BACKEND=0)
