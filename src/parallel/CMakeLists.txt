target_sources(upsweep PRIVATE interrupt.cpp quota.cpp relay.cpp team.cpp threads.cpp workers.cpp)
