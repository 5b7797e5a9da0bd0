upsweep_add_test(numeric meaning_test.cpp signatures_test.cpp)
# The tests name the standard's policies, and run none of its parallel code.
target_compile_definitions(test_numeric PRIVATE _GLIBCXX_USE_TBB_PAR_BACKEND=0)
# The shared precompiled header was made without that definition.
set_target_properties(test_numeric PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
