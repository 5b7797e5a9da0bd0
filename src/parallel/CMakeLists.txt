target_sources(upsweep PRIVATE ranges.cpp relay.cpp team.cpp threads.cpp)
