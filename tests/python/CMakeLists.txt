if(NOT TARGET upsweep_python)
  return()
endif()

set(UPSWEEP_NUMPY1 "" CACHE PATH "A folder that has requirements-numpy1.txt, for a second run")

function(add_python_test name selection)
  add_test(NAME python.${name} COMMAND ${UPSWEEP_PYTHON} -m pytest -q -p no:cacheprovider
                                       -k ${selection} ${CMAKE_CURRENT_SOURCE_DIR})
  string(JOIN : path ${PROJECT_BINARY_DIR}/python ${ARGN})
  set_tests_properties(python.${name} PROPERTIES TIMEOUT 600 COST 50 ENVIRONMENT PYTHONPATH=${path})
endfunction()

add_python_test(numpy2 "not Slow")
add_python_test(SlowLarge Slow)
if(EXISTS "${UPSWEEP_NUMPY1}/numpy")
  add_python_test(numpy1 "not Slow and not test_signal_accuracy" ${UPSWEEP_NUMPY1})
endif()
