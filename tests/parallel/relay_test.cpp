#include <upsweep/detail/parallel/blocked_scan.hpp>

#include <gtest/gtest.h>
#include <tbb/parallel_for.h>

#include <atomic>
#include <chrono>
#include <numeric>
#include <thread>
#include <vector>

namespace upsweep {
namespace {

using detail::index_range;

void skip_phase(index_range) {}

/// The chunks in the order of their turns. Each calls `work` before its turn.
template <class Work>
std::vector<std::size_t> order_of_turns(int count, std::size_t chunks, Work work) {
  std::vector<std::size_t> turns;
  detail::blocked_scan(threads(count), {0, chunks}, 1, [&](detail::scan_thread& thread) {
    thread.run([&](index_range chunk) { work(chunk.first); },
               [&](index_range chunk) { turns.push_back(chunk.first); }, skip_phase);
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
      detail::blocked_scan(threads(4), {0, 100}, 1, [&](detail::scan_thread& thread) {
        if (arrivals++ < failures) throw std::bad_alloc();
        thread.run(
            skip_phase, [&](index_range) { ++turns; }, skip_phase);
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
