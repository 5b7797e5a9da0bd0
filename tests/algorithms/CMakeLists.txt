foreach(part IN ITEMS recurrences sorting sparse windows)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${part}/CMakeLists.txt)
    add_subdirectory(${part})
  endif()
endforeach()

upsweep_add_test(resources resources_test.cpp)
