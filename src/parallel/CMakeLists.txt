target_sources(upsweep PRIVATE interrupt.cpp quota.cpp ranges.cpp relay.cpp team.cpp threads.cpp trial.cpp workers.cpp)
