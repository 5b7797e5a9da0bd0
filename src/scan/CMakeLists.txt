target_sources(upsweep PRIVATE checks.cpp columns.cpp compiled.cpp precision.cpp strided.cpp)
add_subdirectory(segments)
