find_package(Eigen3 3.4 CONFIG REQUIRED)

upsweep_add_benchmark(sparse sparse.cpp)
target_include_directories(bench_sparse PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(bench_sparse PRIVATE Eigen3::Eigen)
