upsweep_add_test(order environment_test.cpp hash_test.cpp monotonic_test.cpp order_test.cpp
                 shifted_test.cpp store_test.cpp)
if(algorithms IN_LIST UPSWEEP_LAYERS)
  target_sources(test_order PRIVATE recurrence_hash_test.cpp)
endif()
if(CMAKE_CXX_FLAGS MATCHES sanitize)
  target_compile_definitions(test_order PRIVATE UPSWEEP_SANITIZED)
endif()
