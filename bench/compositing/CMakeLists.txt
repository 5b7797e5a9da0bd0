if(NOT TARGET upsweep_mpi)
  return()
endif()

add_executable(bench_compositing EXCLUDE_FROM_ALL composite.cpp
                                                  ${PROJECT_SOURCE_DIR}/src/cli/mpi/latency.cpp)
upsweep_own_target(bench_compositing)
target_include_directories(bench_compositing PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(bench_compositing PRIVATE upsweep_mpi)
target_compile_options(bench_compositing PRIVATE -O3 -march=native -ffp-contract=fast)
