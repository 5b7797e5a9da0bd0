# Plain MPI programs, which test_drop_in.py runs with the drop-in preloaded.
function(upsweep_add_plain_program target mpi)
  add_executable(${target} main.cpp sequence_test.cpp semantics_test.cpp history_test.cpp
                           packing_test.cpp solver_test.cpp reported_test.cpp)
  upsweep_own_target(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_compile_definitions(${target} PRIVATE MPICH_SKIP_MPICXX)
  target_link_libraries(${target} PRIVATE ${mpi} GTest::gtest Threads::Threads)
  target_compile_options(${target} PRIVATE -O0)
  target_link_options(${target} PRIVATE LINKER:--export-dynamic)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

add_library(stand_in MODULE stand_in.cpp)
upsweep_own_target(stand_in)
target_link_libraries(stand_in PRIVATE ${CMAKE_DL_LIBS})

upsweep_add_plain_program(test_pmpi MPI::MPI_CXX)
set(settings MPIEXEC=${MPIEXEC_EXECUTABLE} PROGRAM=$<TARGET_FILE:test_pmpi>
             DROP_IN=$<TARGET_FILE:upsweep_pmpi> STAND_IN=$<TARGET_FILE:stand_in>
             MPICXX=${MPI_CXX_COMPILER})

if(TARGET mpich_layer)
  upsweep_add_drop_in(upsweep_pmpi_mpich mpich_layer)
  set_target_properties(upsweep_pmpi_mpich PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                                                      ${PROJECT_BINARY_DIR}/lib)
  upsweep_add_plain_program(test_pmpi_mpich PkgConfig::MPICH)
  list(APPEND settings MPICH_MPIEXEC=${MPICH_EXECUTABLE} MPICH_MPICXX=mpicxx.mpich
       MPICH_PROGRAM=$<TARGET_FILE:test_pmpi_mpich> MPICH_DROP_IN=$<TARGET_FILE:upsweep_pmpi_mpich>)
endif()

add_test(NAME mpi.drop_in COMMAND ${UPSWEEP_PYTHON} -m pytest -q -p no:cacheprovider
                                  ${CMAKE_CURRENT_SOURCE_DIR}/test_drop_in.py)
set_tests_properties(mpi.drop_in PROPERTIES TIMEOUT 600 PROCESSORS 2 ENVIRONMENT "${settings}")
