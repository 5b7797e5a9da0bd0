cmake_minimum_required(VERSION 3.22)
project(consumer CXX)

if(ROUTE STREQUAL find_package)
  find_package(upsweep CONFIG REQUIRED)
elseif(ROUTE STREQUAL add_subdirectory)
  add_subdirectory(${UPSWEEP_SOURCE} upsweep)
else()
  include(FetchContent)
  FetchContent_Declare(upsweep SOURCE_DIR ${UPSWEEP_SOURCE})
  FetchContent_MakeAvailable(upsweep)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE upsweep::upsweep)

add_executable(cell_list cell_list.cpp)  # copied from examples/
target_link_libraries(cell_list PRIVATE upsweep::upsweep)

if(TARGET upsweep::mpi)
  add_executable(mpi_consumer mpi.cpp)
  target_link_libraries(mpi_consumer PRIVATE upsweep::mpi)
endif()
