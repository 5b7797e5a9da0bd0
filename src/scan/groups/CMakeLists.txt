target_sources(upsweep PRIVATE compiled.cpp parts.cpp)

# Packing a state's members into one vector joins their chains of dependence, and doubles the time
# where groups are few.
set_source_files_properties(compiled.cpp TARGET_DIRECTORY upsweep
                            PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)
