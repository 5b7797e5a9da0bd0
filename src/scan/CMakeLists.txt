target_sources(upsweep PRIVATE checks.cpp compiled.cpp)
