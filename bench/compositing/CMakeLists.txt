if(NOT TARGET upsweep_mpi)
  return()
endif()

add_executable(bench_compositing EXCLUDE_FROM_ALL composite.cpp)
add_executable(bench_icet EXCLUDE_FROM_ALL icet.cpp)
foreach(target IN ITEMS bench_compositing bench_icet)
  upsweep_own_target(${target})
  target_sources(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src/cli/mpi/latency.cpp)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${target} PRIVATE upsweep_mpi)
  target_compile_options(${target} PRIVATE -O3 -march=native -ffp-contract=fast)
endforeach()

# It loads both libraries itself.
add_dependencies(bench_icet upsweep_icet)
target_include_directories(bench_icet PRIVATE ${PROJECT_SOURCE_DIR}/include/upsweep/icet)
target_link_libraries(bench_icet PRIVATE ${CMAKE_DL_LIBS})
