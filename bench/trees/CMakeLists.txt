upsweep_add_benchmark(trees trees_bench.cpp)
