target_sources(upsweep PRIVATE isa.cpp)
