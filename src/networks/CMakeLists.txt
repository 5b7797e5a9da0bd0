target_sources(upsweep PRIVATE analysis.cpp catalogue.cpp network.cpp run.cpp sweeps.cpp
                               task_graph.cpp)
