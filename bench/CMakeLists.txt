find_package(benchmark CONFIG REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_library(contest_main OBJECT EXCLUDE_FROM_ALL support/main.cpp)
upsweep_own_target(contest_main)
target_include_directories(contest_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(contest_main PUBLIC upsweep benchmark::benchmark TBB::tbb OpenMP::OpenMP_CXX)

add_library(contest_copy OBJECT EXCLUDE_FROM_ALL support/copy.cpp)
upsweep_own_target(contest_copy)
target_link_libraries(contest_copy PRIVATE contest_main)
target_compile_options(contest_copy PRIVATE -O3 -march=native)

# upsweep_add_benchmark(NAME SOURCES...) builds bin/bench_NAME, which `./dev bench NAME` runs.
# The peers in it are built at their best; the library stays the portable build.
function(upsweep_add_benchmark name)
  add_executable(bench_${name} EXCLUDE_FROM_ALL ${ARGN})
  upsweep_own_target(bench_${name})
  target_link_libraries(bench_${name} PRIVATE contest_main contest_copy)
  target_compile_options(bench_${name} PRIVATE -O3 -march=native -ffp-contract=fast)
endfunction()

upsweep_add_layers(.)
add_subdirectory(grid)
