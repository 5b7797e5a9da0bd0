target_sources(upsweep_python PRIVATE bindings.cpp key_pipeline.cpp number_keys.cpp object_keys.cpp
                                      plain_keys.cpp text_keys.cpp)
target_link_libraries(upsweep_python PRIVATE absl::flat_hash_map absl::hash)
