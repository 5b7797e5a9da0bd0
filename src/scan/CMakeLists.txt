target_sources(upsweep PRIVATE checks.cpp columns.cpp compiled.cpp strided.cpp)
add_subdirectory(segments)
