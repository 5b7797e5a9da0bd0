# The first error for each likely mistake, from the build's compiler, and from clang if there is one.
find_package(Eigen3 CONFIG REQUIRED)

function(add_mistakes name)
  add_test(NAME mistakes.${name}
           COMMAND ${UPSWEEP_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/check.py
                   ${CMAKE_CURRENT_SOURCE_DIR}/cases.cpp ${ARGN} -I${PROJECT_SOURCE_DIR}/include
                   -isystem$<TARGET_PROPERTY:Eigen3::Eigen,INTERFACE_INCLUDE_DIRECTORIES>)
endfunction()

set(all_errors -ferror-limit=0 -ftemplate-backtrace-limit=0)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_mistakes(UnderGcc ${CMAKE_CXX_COMPILER})
  find_program(UPSWEEP_CLANG clang++)
  if(UPSWEEP_CLANG)
    add_mistakes(UnderClang ${UPSWEEP_CLANG} ${all_errors})
  endif()
else()
  add_mistakes(UnderClang ${CMAKE_CXX_COMPILER} ${all_errors})
endif()
