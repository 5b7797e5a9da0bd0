target_sources(upsweep PRIVATE spmv.cpp)
