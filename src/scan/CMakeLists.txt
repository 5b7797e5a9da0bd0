target_sources(upsweep PRIVATE axis_planner.cpp checks.cpp compiled.cpp layout.cpp strided_overlap.cpp
                               whole_arrays.cpp)
add_subdirectory(columns)
add_subdirectory(groups)
add_subdirectory(segments)
# The loops for a few elements take half as long again where they straddle a fetch block.
set_source_files_properties(whole_arrays.cpp TARGET_DIRECTORY upsweep
                            PROPERTIES COMPILE_OPTIONS -falign-loops=32)
