add_executable(bench_grid EXCLUDE_FROM_ALL cells.cpp main.cpp)
upsweep_own_target(bench_grid)
target_link_libraries(bench_grid PRIVATE upsweep benchmark::benchmark)
target_compile_options(bench_grid PRIVATE -O3 -march=native -ffp-contract=fast)
