target_sources(upsweep PRIVATE column.cpp)
target_sources(upsweep PRIVATE rolling.cpp)
add_subdirectory(windows)
