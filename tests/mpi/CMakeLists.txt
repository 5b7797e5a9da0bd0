if(NOT TARGET upsweep_mpi)
  return()
endif()

# Unbound, since ctest runs several tests at once.
set(UPSWEEP_MPI_LAUNCH ${CMAKE_COMMAND} -E env MPIEXEC=${MPIEXEC_EXECUTABLE}
    OMPI_MCA_hwloc_base_binding_policy=none ${CMAKE_CURRENT_SOURCE_DIR}/launch
    CACHE INTERNAL "Followed by a rank count and a command")

add_library(mpi_test_main OBJECT main.cpp)
upsweep_own_target(mpi_test_main)
target_link_libraries(mpi_test_main PUBLIC upsweep_mpi GTest::gtest)
# Compiled apart from test_main's, since an MPI may add flags, such as -pthread.
target_precompile_headers(mpi_test_main PRIVATE ${common_test_headers})

# upsweep_add_mpi_test(NAME SOURCES...) builds bin/test_NAME, and runs all of it in one launch on
# 12 ranks, which test::for_each_group() splits into smaller communicators. Suites whose names
# start with Slow get a launch of their own on two ranks, named NAME.Slow.
function(upsweep_add_mpi_test name)
  add_executable(test_${name} ${ARGN})
  upsweep_own_target(test_${name})
  upsweep_as_one_file(test_${name})
  target_link_libraries(test_${name} PRIVATE mpi_test_main)
  target_precompile_headers(test_${name} REUSE_FROM mpi_test_main)
  add_test(NAME ${name}.OnOneToTwelveRanks
           COMMAND ${UPSWEEP_MPI_LAUNCH} 12 $<TARGET_FILE:test_${name}> --gtest_filter=-Slow*)
  add_test(NAME ${name}.Slow.OnTwoRanks
           COMMAND ${UPSWEEP_MPI_LAUNCH} 2 $<TARGET_FILE:test_${name}> --gtest_filter=Slow*)
  set_tests_properties(${name}.OnOneToTwelveRanks ${name}.Slow.OnTwoRanks
                       PROPERTIES TIMEOUT 600 PROCESSORS 2)
endfunction()

set(tests host_test.cpp communicator_test.cpp failure_test.cpp scan_test.cpp shared_test.cpp
          environment_test.cpp)
upsweep_add_mpi_test(mpi ${tests} hash_test.cpp large_node_test.cpp nodes_test.cpp tuning_test.cpp
                     ${PROJECT_SOURCE_DIR}/src/cli/mpi/verdict.cpp)
target_include_directories(test_mpi PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(test_mpi PRIVATE RELEASED_TUNING="${CMAKE_CURRENT_SOURCE_DIR}/tuning_v1.json")
add_test(NAME mpi.Slow.On130Ranks
         COMMAND ${UPSWEEP_MPI_LAUNCH} 130 $<TARGET_FILE:test_mpi> --gtest_filter=SlowLargeNode.*)
set_tests_properties(mpi.Slow.On130Ranks PROPERTIES TIMEOUT 600 PROCESSORS 2)

upsweep_add_test(team team_test.cpp)
target_include_directories(test_team PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test_team PRIVATE upsweep_mpi)
set_target_properties(test_team PROPERTIES PRECOMPILE_HEADERS_REUSE_FROM mpi_test_main)

upsweep_add_example(mpi_offsets)
target_link_libraries(example_mpi_offsets PRIVATE upsweep_mpi)
add_test(NAME mpi.example_offsets COMMAND ${UPSWEEP_MPI_LAUNCH} 3 $<TARGET_FILE:example_mpi_offsets>)
set_tests_properties(mpi.example_offsets PROPERTIES TIMEOUT 600 PASS_REGULAR_EXPRESSION
                     "rank 2: cells from 2001, particles from 4000\n.*3003 cells hold 6001 particles")

if(TARGET upsweep_mpi_cli)
  set(UPSWEEP_PYTHON python3 CACHE STRING "A Python interpreter with pytest and NumPy")
  add_test(NAME mpi.command COMMAND ${UPSWEEP_PYTHON} -m pytest -q -p no:cacheprovider
                                    ${CMAKE_CURRENT_SOURCE_DIR}/test_command.py)
  set_tests_properties(mpi.command PROPERTIES TIMEOUT 600 PROCESSORS 2 ENVIRONMENT
                       "UPSWEEP_BIN=$<TARGET_FILE_DIR:upsweep_mpi_cli>;MPIEXEC=${MPIEXEC_EXECUTABLE}")
endif()

# The same tests under MPICH, with this layer compiled again. It polls, so it gets only two ranks.
# A sanitizer sees the layer once, under Open MPI.
find_package(PkgConfig REQUIRED)
pkg_check_modules(MPICH IMPORTED_TARGET mpich)
find_program(MPICH_EXECUTABLE mpiexec.mpich)
if(MPICH_FOUND AND MPICH_EXECUTABLE AND NOT CMAKE_CXX_FLAGS MATCHES sanitize)
  get_target_property(layer upsweep_mpi SOURCES)
  list(TRANSFORM layer PREPEND ${PROJECT_SOURCE_DIR}/src/mpi/ REGEX "^[^/]")
  list(FILTER layer INCLUDE REGEX "/src/mpi/")
  add_library(mpich_layer STATIC ${layer})
  upsweep_own_target(mpich_layer)
  target_compile_definitions(mpich_layer PUBLIC MPICH_SKIP_MPICXX)
  target_compile_options(mpich_layer PRIVATE ${UPSWEEP_OPTIMIZATION} -fno-semantic-interposition)
  target_link_libraries(mpich_layer PUBLIC upsweep PkgConfig::MPICH PRIVATE upsweep_tuning)
  set_target_properties(mpich_layer PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
                                               POSITION_INDEPENDENT_CODE ON)

  add_executable(test_mpich main.cpp ${tests})
  upsweep_own_target(test_mpich)
  target_link_libraries(test_mpich PRIVATE mpich_layer GTest::gtest)
  # Nothing here is timed, so it is built the quickest way.
  target_compile_options(test_mpich PRIVATE -O0)
  set_target_properties(test_mpich PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  add_test(NAME mpi.UnderMpich COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/launch 2
                                       $<TARGET_FILE:test_mpich> --gtest_filter=-Slow*)
  set_tests_properties(mpi.UnderMpich PROPERTIES TIMEOUT 600 PROCESSORS 2
                                                 ENVIRONMENT MPIEXEC=${MPICH_EXECUTABLE})
endif()

add_subdirectory(pmpi)

add_executable(test_traffic ${PROJECT_SOURCE_DIR}/bench/hosts/traffic.cpp)
upsweep_own_target(test_traffic)
target_link_libraries(test_traffic PRIVATE MPI::MPI_CXX)
set(settings MPIEXEC=${MPIEXEC_EXECUTABLE} PROGRAM=$<TARGET_FILE:test_pmpi>
             DROP_IN=$<TARGET_FILE:upsweep_pmpi> TRAFFIC=$<TARGET_FILE:test_traffic>)
set(pytest ${UPSWEEP_PYTHON} -m pytest -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/test_hosts.py)
add_test(NAME mpi.placements COMMAND ${pytest} -k "not on_hosts")
add_test(NAME mpi.hosts COMMAND ${pytest} -k on_hosts)
set_tests_properties(mpi.placements mpi.hosts PROPERTIES TIMEOUT 600 PROCESSORS 2 ENVIRONMENT "${settings}")
set_tests_properties(mpi.hosts PROPERTIES SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped")
