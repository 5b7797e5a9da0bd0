upsweep_add_test(over over_test.cpp)

if(NOT TARGET upsweep_mpi)
  return()
endif()

upsweep_add_mpi_test(compositing compositor_test.cpp display_test.cpp hash_test.cpp
                     icet_scenes_test.cpp icet_test.cpp schedule_test.cpp)
target_link_libraries(test_compositing PRIVATE upsweep_icet)

enable_language(C)
add_executable(test_compositing_c c_interface_test.c)
add_executable(test_icet_c icet_program.c)
foreach(target IN ITEMS test_compositing_c test_icet_c)
  set_target_properties(${target} PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF LINKER_LANGUAGE CXX)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic
                                           $<$<BOOL:${UPSWEEP_WERROR}>:-Werror>)
endforeach()
target_link_libraries(test_compositing_c PRIVATE upsweep_mpi)
target_link_libraries(test_icet_c PRIVATE upsweep_icet)
add_test(NAME compositing.FromC COMMAND ${UPSWEEP_MPI_LAUNCH} 3 $<TARGET_FILE:test_compositing_c>)
set_tests_properties(compositing.FromC PROPERTIES TIMEOUT 600)

# Without shared memory, which the other tests of the IceT interface have.
add_test(NAME compositing.icet.Reports COMMAND ${UPSWEEP_MPI_LAUNCH} 3 $<TARGET_FILE:test_icet_c>)
set_tests_properties(compositing.icet.Reports PROPERTIES TIMEOUT 600 FAIL_REGULAR_EXPRESSION FAILED
                     ENVIRONMENT "UPSWEEP_REPORT=1;UPSWEEP_SHARED_MEMORY=0" PASS_REGULAR_EXPRESSION
                     "upsweep: composited 3 frames on 3 ranks in .*; [1-9][0-9]* bytes sent")
foreach(call IN ITEMS icetGLDrawFrame icetCreateContext icetSetContext icetImageGetWidth icetResetTiles)
  add_test(NAME compositing.icet.StopsIn.${call} COMMAND test_icet_c ${call})
  set_tests_properties(compositing.icet.StopsIn.${call} PROPERTIES FAIL_REGULAR_EXPRESSION FAILED
                       PASS_REGULAR_EXPRESSION "stops the program, as ${call} ")
endforeach()
if(UPSWEEP_INSTALL)
  add_test(NAME package.LinksInPlaceOfIcet
           COMMAND ${PROJECT_SOURCE_DIR}/tests/package/icet/check ${PROJECT_BINARY_DIR})
  set_tests_properties(package.LinksInPlaceOfIcet PROPERTIES TIMEOUT 600
                       ENVIRONMENT MPIEXEC=${MPIEXEC_EXECUTABLE})
endif()

find_package(PNG REQUIRED)
upsweep_add_example(volume_render)
target_link_libraries(example_volume_render PRIVATE upsweep_mpi PNG::PNG)

if(TARGET upsweep_mpi_cli)
  add_test(NAME compositing.command COMMAND ${UPSWEEP_PYTHON} -m pytest -q -p no:cacheprovider
                                            ${CMAKE_CURRENT_SOURCE_DIR}/test_png.py)
  set_tests_properties(compositing.command PROPERTIES TIMEOUT 600 PROCESSORS 2 ENVIRONMENT
                       "UPSWEEP_BIN=$<TARGET_FILE_DIR:upsweep_mpi_cli>;MPIEXEC=${MPIEXEC_EXECUTABLE}")
endif()
