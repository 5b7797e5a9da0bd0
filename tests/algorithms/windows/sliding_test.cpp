#include <upsweep/algorithms/sliding.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/support.hpp"

namespace upsweep {
namespace {

/// A run of indices, with no default constructor. Only neighbours in order make a valid one.
struct interval {
  interval(int from, int to) : first(from), last(to) {}
  int first, last;
};

struct joins {
  std::atomic<std::size_t>* calls;
  interval operator()(interval a, interval b) const {
    calls->fetch_add(1, std::memory_order_relaxed);
    return a.last == b.first ? interval(a.first, b.last) : interval(-1, -2);
  }
};

std::vector<int> starts_of_width(int n, int width) {
  std::vector<int> starts(n);
  for (int i = 0; i < n; ++i) starts[i] = std::max(0, i - width + 1);
  return starts;
}

/// `window` is a width, or the starts themselves.
template <class Window>
void expect_windows(const Window& window, const std::vector<int>& starts, bool in_place) {
  const int n = static_cast<int>(starts.size());
  std::vector<interval> x, apart(n, {0, 0});
  x.reserve(n);
  for (int i = 0; i < n; ++i) x.emplace_back(i, i + 1);
  std::vector<interval>& y = in_place ? x : apart;
  std::atomic<std::size_t> calls = 0;
  sliding_reduce(x, window, y, joins{&calls});
  EXPECT_LE(calls, 3 * starts.size());
  for (int i = 0; i < n; ++i) ASSERT_TRUE(y[i].first == starts[i] && y[i].last == i + 1) << i;
}

TEST(Sliding, ReducesEachWindowInOrderWithThreeCallsAnElement) {
  for (const int n : {0, 1, 2, 3, 4, 5, 6, 7, 12, 13, 70'001}) {
    for (const int width : {1, 2, 3, 6, 5000, 40'000, 80'000}) {
      SCOPED_TRACE(std::to_string(width) + " of " + std::to_string(n));
      expect_windows(width, starts_of_width(n, width), false);
      expect_windows(width, starts_of_width(n, width), true);
    }
  }
}

TEST(Sliding, TakesAStartForEachWindow) {
  test::random_bits random(1);
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<int> starts(trial < 6 ? 100'000 : random() % 40);
    const std::uint64_t leap = trial < 6 ? 3 << (3 * trial) : 1 + random() % 12;
    for (int i = 1; i < std::ssize(starts); ++i) {
      const auto step = static_cast<int>(random() % leap == 0 ? random() % (2 * leap + 1) : 0);
      starts[i] = std::min(i, starts[i - 1] + step);
    }
    SCOPED_TRACE(trial);
    expect_windows(starts, starts, false);
    expect_windows(starts, starts, true);
  }
}

TEST(Sliding, FloatsHaveTheSameBitsOnAnyThreadsAndByEitherCall) {
  const int n = 150'000;
  const auto x = test::random_values<double>(n, 2);
  std::vector<double> expected(n), y(n);
  for (const int width : {7, 1000, 40'000}) {
    sliding_reduce(threads(1), x, width, expected);
    sliding_reduce(x, width, y);
    EXPECT_TRUE(test::same_bits(y, expected));
    sliding_reduce(x, starts_of_width(n, width), y);
    EXPECT_TRUE(test::same_bits(y, expected));
  }
}

TEST(Sliding, AValueThatHasLeftLeavesNoTrace) {
  const std::vector<double> x{1e30, 1, std::numeric_limits<double>::infinity(), NAN, 2, 3, 4};
  std::vector<double> y(x.size());
  sliding_reduce(x, 2, y);
  EXPECT_TRUE(test::same_bits(y, std::vector<double>{1e30, 1e30, x[2], NAN, NAN, 5, 7}));
}

TEST(Sliding, ALongSumOfFloatsDoesNotDrift) {
  std::vector<float> x(300'000, 0.1F);
  sliding_reduce(x, 200'000, x);
  EXPECT_FLOAT_EQ(x.back(), 20'000);
  std::vector<std::complex<float>> z(x.size(), 0.1F);
  sliding_reduce(z, 200'000, z);
  EXPECT_FLOAT_EQ(z.back().real(), 20'000);
}

TEST(Sliding, AProductOverflowsOnlyIfItsWindowDoes) {
  std::vector<double> x{1, 0, 0x1p600, 0x1p600, 0x1p-700, 0x1p-700, 0x1p900};
  sliding_reduce(x, 3, x, multiplies{});
  EXPECT_EQ(x, (std::vector<double>{1, 0, 0, 0, 0x1p500, 0x1p-800, 0x1p-500}));
  std::vector<double> swings(9000);  // whose prefixes and suffixes leave the range
  for (std::size_t i = 0; i < swings.size(); ++i) swings[i] = i % 3000 < 1500 ? 4 : 0.25;
  sliding_reduce(swings, 3000, swings, multiplies{});
  EXPECT_EQ(std::count(swings.begin() + 2999, swings.end(), 1), 6001);
}

TEST(Sliding, ALongLogSumOfFloatsDoesNotDrift) {
  std::vector<float> x(30'000, 0);
  sliding_reduce(x, 20'000, x, log_sum_exp{});
  EXPECT_FLOAT_EQ(x.back(), std::log(20'000.0F));
}

TEST(Sliding, LiftsWithTheIndexInTheArray) {
  const std::vector<int> x{3, 9, 9, 1, 2, 0};
  std::vector<std::int64_t> y(x.size());
  sliding_reduce(x, 3, y, argmax{});
  EXPECT_EQ(y, (std::vector<std::int64_t>{0, 1, 1, 1, 2, 4}));
}

TEST(Sliding, RefusesBadArgumentsWithNothingWritten) {
  const std::vector<double> x{1, 2, 3};
  std::vector<double> y{7, 7, 7}, shorter(2);
  EXPECT_THROW(sliding_reduce(x, 0, y), std::invalid_argument);
  EXPECT_THROW(sliding_reduce(x, -1, y), std::invalid_argument);
  EXPECT_THROW(sliding_reduce(x, 2, shorter), std::invalid_argument);
  for (const std::vector<int>& starts : {std::vector{0, 0}, {0, 1, 0}, {0, 0, 3}, {-1, 0, 0}}) {
    EXPECT_THROW(sliding_reduce(x, starts, y), std::invalid_argument);
  }
  EXPECT_EQ(y, (std::vector<double>{7, 7, 7}));
}

}  // namespace
}  // namespace upsweep
