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

# Plain MPI programs, which bench/drop_in/run gives the drop-in.
function(upsweep_add_drop_in_benchmark target mpi drop_in)
  add_executable(${target} EXCLUDE_FROM_ALL drop_in.cpp)
  upsweep_own_target(${target})
  target_compile_definitions(${target} PRIVATE MPICH_SKIP_MPICXX)
  target_link_libraries(${target} PRIVATE ${mpi})
  add_dependencies(${target} ${drop_in})
endfunction()

upsweep_add_drop_in_benchmark(bench_drop_in MPI::MPI_CXX upsweep_pmpi)
if(TARGET upsweep_pmpi_mpich)
  pkg_check_modules(MPICH IMPORTED_TARGET mpich)
  upsweep_add_drop_in_benchmark(drop_in_latency_mpich PkgConfig::MPICH upsweep_pmpi_mpich)
  add_dependencies(bench_drop_in drop_in_latency_mpich)
endif()

add_executable(bench_hosts EXCLUDE_FROM_ALL ../hosts/traffic.cpp)
upsweep_own_target(bench_hosts)
target_link_libraries(bench_hosts PRIVATE MPI::MPI_CXX)
add_dependencies(bench_hosts bench_drop_in)
