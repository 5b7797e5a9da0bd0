upsweep_add_test(over over_test.cpp)

if(NOT TARGET upsweep_mpi)
  return()
endif()

upsweep_add_mpi_test(compositing compositor_test.cpp display_test.cpp hash_test.cpp schedule_test.cpp)

enable_language(C)
add_executable(test_compositing_c c_interface_test.c)
set_target_properties(test_compositing_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(test_compositing_c PRIVATE -Wall -Wextra -Wpedantic
                                                  $<$<BOOL:${UPSWEEP_WERROR}>:-Werror>)
target_link_libraries(test_compositing_c PRIVATE upsweep_mpi)
add_test(NAME compositing.FromC COMMAND ${UPSWEEP_MPI_LAUNCH} 3 $<TARGET_FILE:test_compositing_c>)
set_tests_properties(compositing.FromC PROPERTIES TIMEOUT 600)

find_package(PNG REQUIRED)
upsweep_add_example(volume_render)
target_link_libraries(example_volume_render PRIVATE upsweep_mpi PNG::PNG)

if(TARGET upsweep_mpi_cli)
  add_test(NAME compositing.command COMMAND ${UPSWEEP_PYTHON} -m pytest -q -p no:cacheprovider
                                            ${CMAKE_CURRENT_SOURCE_DIR}/test_png.py)
  set_tests_properties(compositing.command PROPERTIES TIMEOUT 600 PROCESSORS 2 ENVIRONMENT
                       "UPSWEEP_BIN=$<TARGET_FILE_DIR:upsweep_mpi_cli>;MPIEXEC=${MPIEXEC_EXECUTABLE}")
endif()
