#include <upsweep/detail/parallel/blocked_scan.hpp>

#include <gtest/gtest.h>

#include <numeric>
#include <utility>
#include <vector>

namespace upsweep::detail {
namespace {

constexpr std::size_t chunk_size = 12;
constexpr std::size_t step = 4;

/// Scans `part` of `x` in place, with one buffer for each member that both sweeps share. Stops
/// when the down-sweep reaches element `stop`.
void scan_part(int team, bool pipelined, std::vector<int>& x, index_range part, std::size_t stop) {
  std::vector<std::vector<int>> buffers(team, std::vector<int>(chunk_size));
  int carry = 0;
  blocked_scan(threads(team), part, chunk_size, [&](scan_thread& thread) {
    std::vector<int>& staged = buffers.at(thread.member());
    const std::size_t width = pipelined ? step : chunk_size;
    int total = 0;
    int entering = 0;
    const auto up_sweep = [&](index_range chunk, std::size_t at = 0) {
      for (std::size_t i = at; i < std::min(at + width, chunk.count); ++i) {
        staged[i] = total += x[chunk.first + i];
      }
    };
    const auto spine = [&](index_range) {
      entering = carry;
      carry += std::exchange(total, 0);
    };
    const auto down_sweep = [&](index_range chunk, std::size_t at = 0) {
      for (std::size_t i = at; i < std::min(at + width, chunk.count); ++i) {
        x[chunk.first + i] = entering + staged[i];
        if (chunk.first + i == stop) thread.stop();
      }
    };
    if (pipelined) return thread.run_pipelined(step, up_sweep, spine, down_sweep);
    thread.run(up_sweep, spine, down_sweep);
  });
}

TEST(BlockedScan, BothFormsMatchThePlainLoop) {
  for (const bool pipelined : {false, true}) {
    for (const int team : {1, 2, 5}) {
      for (const std::size_t n : {0, 1, 11, 12, 13, 24, 5001}) {
        std::vector<int> x(n + 6);
        std::iota(x.begin(), x.end(), 1);
        std::vector<int> expected = x;
        std::partial_sum(x.begin() + 3, x.end() - 3, expected.begin() + 3);
        scan_part(team, pipelined, x, {3, n}, x.size());
        EXPECT_EQ(x, expected) << team << " threads, " << n << " elements";
      }
    }
  }
}

TEST(BlockedScan, StoppingFinishesTheClaimedChunksAndNoOthers) {
  for (const bool pipelined : {false, true}) {
    for (const int team : {1, 4}) {
      std::vector<int> x(100 * chunk_size, 1);
      scan_part(team, pipelined, x, {0, x.size()}, 10 * chunk_size);
      std::size_t done = 0;
      while (done < x.size() && std::cmp_equal(x[done], done + 1)) ++done;
      EXPECT_EQ(done % chunk_size, 0U);
      EXPECT_GE(done, 11 * chunk_size);
      EXPECT_TRUE(team > 1 || done == (pipelined ? 12 : 11) * chunk_size);
      for (std::size_t i = done; i < x.size(); ++i) ASSERT_EQ(x[i], 1);
    }
  }
}

}  // namespace
}  // namespace upsweep::detail
