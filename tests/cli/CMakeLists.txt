if(NOT TARGET upsweep_cli)
  return()
endif()

set(UPSWEEP_PYTHON python3 CACHE STRING "A Python interpreter with pytest and NumPy")
file(GLOB parts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
list(TRANSFORM parts REPLACE "^test_(.+)\\.py$" "\\1")
foreach(part ${parts})
  add_test(NAME cli.${part} COMMAND ${UPSWEEP_PYTHON} -m pytest -q -p no:cacheprovider
                                    -k "not Slow" ${CMAKE_CURRENT_SOURCE_DIR}/test_${part}.py)
  list(APPEND end_to_end cli.${part})
endforeach()
add_test(NAME cli.SlowLarge COMMAND ${UPSWEEP_PYTHON} -m pytest -q -p no:cacheprovider
                                    -k Slow ${CMAKE_CURRENT_SOURCE_DIR}/test_binary.py)
set_tests_properties(${end_to_end} cli.SlowLarge PROPERTIES TIMEOUT 600
                     ENVIRONMENT "UPSWEEP_COMMAND=$<TARGET_FILE:upsweep_cli>")

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_FLAGS MATCHES "sanitize=address")
  # The readers are compiled again here, with the coverage that guides the fuzzer.
  set(readers io/characters io/descriptor io/dtype io/format io/input_file io/message io/npy
              text/cell text/csv_reader text/keys text/labels text/dialect text/number text/reader
              text/sample text/totals text/values text/window text/word_reader)
  list(TRANSFORM readers REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/cli/\\0.cpp")
  add_executable(fuzz_readers fuzz_readers.cpp ${readers})
  upsweep_own_target(fuzz_readers)
  target_link_libraries(fuzz_readers PRIVATE upsweep upsweep_libcsv upsweep_libutf8proc)
  target_compile_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
  target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)

  # libFuzzer adds what it finds to the first folder.
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/found)
  add_test(NAME cli.fuzz COMMAND fuzz_readers -seed=1 -max_total_time=5 -max_len=1024 found
                                 ${CMAKE_CURRENT_SOURCE_DIR}/corpus)
endif()
