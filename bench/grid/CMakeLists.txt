set(UPSWEEP_GRID builtin containers recurrences users CACHE STRING "The files of cells that bench_grid has")
list(TRANSFORM UPSWEEP_GRID APPEND .cpp OUTPUT_VARIABLE cell_files)
find_package(Eigen3 3.4 CONFIG REQUIRED)
add_executable(bench_grid EXCLUDE_FROM_ALL ${cell_files} main.cpp)
upsweep_own_target(bench_grid)
target_link_libraries(bench_grid PRIVATE upsweep benchmark::benchmark Eigen3::Eigen)
# A short loop that straddles a cache line can take twice as long, which would flatter upsweep.
target_compile_options(bench_grid PRIVATE -O3 -march=native -ffp-contract=fast -falign-loops=64)
