target_sources(upsweep PRIVATE column.cpp)
