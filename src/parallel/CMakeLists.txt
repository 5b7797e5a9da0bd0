target_sources(upsweep PRIVATE relay.cpp team.cpp)
