// Finding the nodes, and what a communicator that spans several does with them.
#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <stdexcept>
#include <vector>

#include "mpi/support.hpp"

namespace upsweep::mpi {
namespace {

TEST(Nodes, ComeFromMpiTheEnvironmentAndTheOptions) {
  const communicator whole(MPI_COMM_WORLD);
  EXPECT_EQ(whole.nodes().nodes(), 1);
  setenv("UPSWEEP_NODES", "7,7,3", 1);
  const communicator divided(MPI_COMM_WORLD, {.node = whole.rank() / 6});
  for (int r = 0; r < whole.size(); ++r) {
    EXPECT_EQ(divided.nodes().node_of(r), r / 6 * 2 + r % 3 / 2);
  }
  for (const char* bad : {"0,", "a", "1 2", "-1", "99999999999"}) {
    setenv("UPSWEEP_NODES", whole.rank() == 1 ? bad : "0", 1);
    EXPECT_CONTAINS(test::message_of<std::invalid_argument>([] { communicator{MPI_COMM_WORLD}; }),
                    "on rank 1, UPSWEEP_NODES is not a list");
  }
  unsetenv("UPSWEEP_NODES");
}

TEST(Nodes, OnlyTheLeadersSendMessagesUnlessARankRefusesSharedMemory) {
  test::for_each_group({12}, [](communicator& group) {
    for (const bool refuses : {false, true}) {
      communicator comm(group.native(),
                        {.shared_memory = !refuses || group.rank() != 5, .node = group.rank() / 4});
      EXPECT_EQ(comm.uses_shared_memory(), !refuses);
      std::vector<float> data(5, 1);
      comm.allreduce(data, data);
      EXPECT_EQ(data, std::vector<float>(5, 12));
      EXPECT_EQ(comm.executor().bytes_sent() != 0, refuses || comm.rank() % 4 == 0);
    }
  });
}

TEST(Nodes, RepeatedCallsAllocateNothing) {
  test::for_each_group({7}, test::on_several_nodes([](communicator& comm) {
                         std::vector<double> few(3), many(9000);
                         std::size_t before = 0;
                         for (int round = 0; round < 2; ++round) {
                           before = test::allocations();
                           comm.barrier();
                           comm.allreduce(few, few);
                           comm.allreduce(many, many);
                           comm.broadcast(many, 3);
                         }
                         EXPECT_EQ(test::allocations(), before);
                       }));
}

TEST(Nodes, AnOperatorsExceptionLeavesNoRankWaiting) {
  test::for_each_group({7}, test::on_several_nodes([](communicator& comm) {
                         for (const char* name : {"leaders", "lanes"}) {
                           comm.use(collective::allreduce, name, /*segment_bytes=*/4000);
                           for (const int poison : {0, 1500, 2999}) {
                             std::vector<int> data(3000, 1);
                             data[poison] = comm.rank() == 4 ? -1 : 1;
                             const auto picky = [](int a, int b) {
                               return a < 0 || b < 0 ? throw std::range_error("no") : a + b;
                             };
                             EXPECT_NE(test::message_of<std::runtime_error>(
                                           [&] { comm.allreduce(data, data, picky); }),
                                       "");
                             data.assign(3000, 1);
                             comm.allreduce(data, data, picky);
                             EXPECT_EQ(data, std::vector<int>(3000, 7));
                           }
                         }
                       }));
}

}  // namespace
}  // namespace upsweep::mpi
