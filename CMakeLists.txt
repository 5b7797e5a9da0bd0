cmake_minimum_required(VERSION 3.22)
project(upsweep VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Prefix scans at memory speed, with the same bits everywhere")

include(GNUInstallDirs)
include(cmake/targets.cmake)

option(UPSWEEP_CLI "Build the commands, if CLI11 is found" ${PROJECT_IS_TOP_LEVEL})
option(UPSWEEP_MPI "Build the MPI parts, if MPI is found" ON)
option(UPSWEEP_BENCHMARKS "Build the benchmarks" OFF)
option(UPSWEEP_WERROR "Treat warnings as errors" OFF)
option(UPSWEEP_INSTALL "Generate install rules" ${PROJECT_IS_TOP_LEVEL})
if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests and examples" OFF)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()

find_package(Threads REQUIRED)
find_package(TBB CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
if(UPSWEEP_CLI)
  find_package(CLI11 CONFIG)
endif()
if(UPSWEEP_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI COMPONENTS CXX)
endif()

upsweep_add_library(upsweep)
target_link_libraries(upsweep PRIVATE hwy::hwy TBB::tbb Threads::Threads)

# Each layer depends only on those before it.
set(UPSWEEP_LAYERS operators order parallel simd scan algorithms networks trees collectives
                   mpi compositing cuda cli)
upsweep_add_layers(src)

if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
if(UPSWEEP_BENCHMARKS)
  add_subdirectory(bench)
endif()
