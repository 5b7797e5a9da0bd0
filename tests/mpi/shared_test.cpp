// What is particular to the shared-memory path. The other tests compare its results.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>
#include <stdexcept>
#include <vector>

#include "mpi/support.hpp"

namespace upsweep::mpi {
namespace {

TEST(SharedMemory, SendsNoMessagesUnlessAnAlgorithmIsNamed) {
  test::for_each_group({5, 2}, [](communicator& comm) {
    std::vector<double> data(50000, 1);
    const std::size_t before = comm.executor().bytes_sent();
    comm.allreduce(data, data);
    EXPECT_EQ(comm.executor().bytes_sent(), before);
    comm.use(collective::allreduce, "rabenseifner");
    comm.allreduce(data, data);
    EXPECT_GT(comm.executor().bytes_sent(), before);
    EXPECT_EQ(data, std::vector<double>(data.size(), comm.size() * comm.size()));
  });
}

TEST(SharedMemory, IsOffForAllIfOneRankSaysSo) {
  test::for_each_group({3, 2}, [](communicator& comm) {
    EXPECT_FALSE(
        communicator(comm.native(), {.shared_memory = comm.rank() != 1}).uses_shared_memory());
    if (comm.rank() == 1) setenv("UPSWEEP_SHARED_MEMORY", "0", 1);
    EXPECT_FALSE(communicator(comm.native()).uses_shared_memory());
    unsetenv("UPSWEEP_SHARED_MEMORY");
  });
}

TEST(SharedMemory, RunsOutGracefullyAndIsUsedAgain) {
  test::for_each_group({2}, [](communicator& group) {
    for (int round = 0; round < 2; ++round) {
      std::vector<communicator> held;
      for (int i = 0; i < 33; ++i) {
        std::array value{100 * round + i};
        held.emplace_back(group.native()).allreduce(value, value);
        EXPECT_EQ(value[0], 2 * (100 * round + i));
      }
      EXPECT_TRUE(held[20].uses_shared_memory());
      EXPECT_FALSE(held.back().uses_shared_memory());
    }
  });
}

TEST(SharedMemory, ARootThatRunsAheadOverwritesNothing) {
  test::for_each_group({3, 2}, [](communicator& comm) {
    for (int call = 0; call < 150; ++call) {
      const std::size_t n = call < 80 ? 2 : call % 3 * 700 + 1;
      std::vector<int> data(n, comm.rank() == 0 ? call : -1);
      comm.broadcast(data);
      EXPECT_EQ(data, std::vector<int>(n, call));
    }
  });
}

TEST(SharedMemory, TwoRanksGetTheSameResultsFromEachWayThatTheyTry) {
  test::for_each_group({2}, [](communicator& comm) {
    const int rank = comm.rank(), n = 140001;
    const auto ramp = [](int start, int length, int step = 1) {
      std::vector<int> values(length);
      for (int i = 0; i < length; ++i) values[i] = start + step * i;
      return values;
    };
    // Not associative, but two ranks have one grouping, and it shows the order of the operands.
    const auto weigh = [](int a, int b) { return 2 * a + b; };
    for (int call = 0; call < 20; ++call) {
      const int root = call / 2 % 2;
      const auto own = ramp(call + rank * n, n), first = ramp(call, n), both = ramp(call, 2 * n);
      const auto weighed = ramp(3 * call + n, n, 3);
      auto out = own, all = ramp(0, 2 * n, 0);
      const auto& in = call % 2 == 0 ? own : out;
      comm.reduce(in, out, weigh, root);
      EXPECT_TRUE(out == (rank == root ? weighed : own));
      comm.scan(in, out = own, weigh);
      EXPECT_TRUE(out == (rank == 1 ? weighed : own));
      comm.exclusive_scan(in, out = own, weigh);
      EXPECT_TRUE(out == first);
      comm.broadcast(out = own, root);
      EXPECT_TRUE(out == ramp(call + root * n, n));
      comm.scatter(both, out, root);
      comm.gather(own, all, root);
      EXPECT_TRUE(out == own && (rank != root || all == both));
      const std::size_t sent = comm.executor().bytes_sent();
      comm.allgather(own, all = ramp(0, 2 * n, 0));
      EXPECT_TRUE(all == both);
      auto dealt = ramp(call + 2 * n * rank, 2 * n), swapped = ramp(call + n * rank, n);
      for (const int value : ramp(call + n * (2 + rank), n)) swapped.push_back(value);
      // In place on neither rank, on one, or on both.
      auto& to = (call >> rank) % 2 != 0 ? dealt : all;
      auto operands = dealt;
      const auto share = std::span(&to == &dealt ? operands : out).first(n);
      comm.reduce_scatter(operands, share, weigh);
      EXPECT_TRUE(std::ranges::equal(share, ramp(3 * (call + n * rank) + 2 * n, n, 3)));
      comm.alltoall(dealt, to);
      EXPECT_TRUE(to == swapped);
      EXPECT_EQ(comm.executor().bytes_sent(), sent);
    }
  });
}

TEST(SharedMemory, BlocksThatBypassTheCacheArriveWhole) {
  test::for_each_group({3}, [](communicator& comm) {
    const std::size_t n = (1 << 20) + 3;
    std::vector<int> in(3 * n, comm.rank() + 1), out(n);
    comm.reduce_scatter(in, out);
    EXPECT_TRUE(out == std::vector<int>(n, 6));
    comm.broadcast(std::span(in).first(n), 1);
    EXPECT_TRUE(in[0] == 2 && in[n - 1] == 2 && in[n] == comm.rank() + 1);
  });
}

template <std::size_t Words>
void expect_sums_of_wide_elements(communicator& comm) {
  using element = std::array<int, Words>;
  const auto add = [](element a, const element& b) {
    for (std::size_t i = 0; i < Words; ++i) a[i] += b[i];
    return a;
  };
  element one{}, total{}, prefix{};
  one.fill(1), total.fill(comm.size()), prefix.fill(comm.rank() + 1);
  std::vector<element> in(7, one), out(7);
  comm.allreduce(in, out, add);
  EXPECT_EQ(std::ranges::count(out, total), 7);
  comm.scan(in, out, add);
  EXPECT_EQ(std::ranges::count(out, prefix), 7);
}

TEST(SharedMemory, TakesElementsOfAnySize) {
  test::for_each_group({5, 2}, [](communicator& comm) {
    expect_sums_of_wide_elements<1501>(comm);  // fewer to a slot than there are ranks
    expect_sums_of_wide_elements<5000>(comm);  // wider than a slot
  });
}

TEST(SharedMemory, AnOperatorsExceptionLeavesNoRankWaiting) {
  test::for_each_group({5, 2}, [](communicator& comm) {
    const auto picky = [&](int a, int b) {
      return comm.rank() == 0 ? throw std::range_error("no") : a + b;
    };
    std::vector<int> data(30000, 1), one(1, 1);
    const auto failure = test::message_of<std::runtime_error>;
    EXPECT_CONTAINS(failure([&] { comm.allreduce(data, data, picky); }),
                    comm.rank() == 0 ? "no" : "the call failed on rank");
    EXPECT_EQ(failure([&] { comm.allreduce(one, one, picky); }), comm.rank() == 0 ? "no" : "");
    std::ranges::fill(data, 1);
    comm.allreduce(data, data);
    EXPECT_EQ(data, std::vector<int>(data.size(), comm.size()));
  });
}

}  // namespace
}  // namespace upsweep::mpi
