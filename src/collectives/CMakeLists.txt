target_sources(upsweep PRIVATE
  schedule.cpp algorithm.cpp selection.cpp checker.cpp contracts.cpp patterns.cpp
  barrier.cpp broadcast.cpp reduce.cpp allreduce.cpp allgather.cpp alltoall.cpp scatter_gather.cpp
  reduce_scatter.cpp rank_scan.cpp placement.cpp
  nodes/stages.cpp nodes/moves.cpp nodes/leaders.cpp nodes/lanes.cpp nodes/transpose.cpp
  nodes/table.cpp)
upsweep_add_kernels(upsweep combine.cpp)
