if(NOT TARGET upsweep_mpi_cli)
  return()
endif()

# Google Benchmark would let each rank choose its own number of calls, so this has its own main().
add_executable(bench_mpi EXCLUDE_FROM_ALL split_scan.cpp ${PROJECT_SOURCE_DIR}/src/cli/mpi/latency.cpp)
upsweep_own_target(bench_mpi)
target_include_directories(bench_mpi PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(bench_mpi PRIVATE upsweep_mpi)
target_compile_options(bench_mpi PRIVATE -O3 -march=native -ffp-contract=fast)
add_dependencies(bench_mpi upsweep_mpi_cli)
