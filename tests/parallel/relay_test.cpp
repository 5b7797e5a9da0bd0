#include <upsweep/detail/parallel/relay.hpp>

#include <gtest/gtest.h>
#include <tbb/parallel_for.h>

#include <atomic>
#include <chrono>
#include <numeric>
#include <thread>
#include <vector>

namespace upsweep {
namespace {

/// The chunks in the order of their turns. Each calls `work` before its turn.
template <class Work>
std::vector<std::size_t> order_of_turns(int count, std::size_t chunks, Work work) {
  std::vector<std::size_t> turns;
  parallel::run_relay(threads(count), chunks, [&](parallel::runner& runner) {
    for (std::size_t chunk; (chunk = runner.claim()) != parallel::runner::none;) {
      work(chunk);
      runner.take_turn([&] { turns.push_back(chunk); });
    }
  });
  return turns;
}

std::vector<std::size_t> counting(std::size_t n) {
  std::vector<std::size_t> values(n);
  std::iota(values.begin(), values.end(), std::size_t{0});
  return values;
}

TEST(Relay, TurnsComeInOrder) {
  for (int count = 1; count <= 8; ++count) {
    for (const std::size_t chunks : {0, 1, 2, 3000}) {
      EXPECT_EQ(order_of_turns(count, chunks, [](std::size_t) {}), counting(chunks));
    }
  }
}

TEST(Relay, FinishesWhenRunnersGiveWay) {
  const auto stall = [](std::size_t chunk) {
    if (chunk % 9 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(2));
  };
  EXPECT_EQ(order_of_turns(8, 600, stall), counting(600));
}

TEST(Relay, AnExceptionReleasesTheWaitingThreads) {
  const auto fail = [](std::size_t chunk) {
    if (chunk != 5) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    throw std::domain_error("chunk 5");
  };
  EXPECT_THROW(order_of_turns(8, 100, fail), std::domain_error);
}

TEST(Relay, ARunnerWithNoMemoryLeavesTheWorkToTheOthers) {
  for (const int failures : {3, 4}) {
    std::atomic<int> arrivals = 0;
    std::size_t turns = 0;
    const auto run = [&] {
      parallel::run_relay(threads(4), 100, [&](parallel::runner& runner) {
        if (arrivals++ < failures) throw std::bad_alloc();
        while (runner.claim() != parallel::runner::none) runner.take_turn([&] { ++turns; });
      });
    };
    if (failures == 4) {
      EXPECT_THROW(run(), std::bad_alloc);
    } else {
      run();
    }
    EXPECT_EQ(turns, failures == 4 ? 0U : 100U);
  }
}

TEST(Relay, NestsInsideAndAroundOneTbb) {
  std::atomic<int> calls = 0;
  const auto nested = [&](std::size_t) { tbb::parallel_for(0, 16, [&](int) { ++calls; }); };
  tbb::parallel_for(0, 6, [&](int) { EXPECT_EQ(order_of_turns(4, 50, nested), counting(50)); });
  EXPECT_EQ(calls, 6 * 50 * 16);
}

}  // namespace
}  // namespace upsweep
