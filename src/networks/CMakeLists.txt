target_sources(upsweep PRIVATE analysis.cpp catalogue.cpp network.cpp)
