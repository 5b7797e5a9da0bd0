#include "tables/rolling.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "support/listed_groups.hpp"
#include "support/support.hpp"

namespace upsweep::tables {
namespace {

using stat = rolling_statistic;
using doubles = std::vector<double>;
using integers = std::vector<std::int64_t>;
using codes = std::vector<std::uint32_t>;

constexpr double gap = std::numeric_limits<double>::quiet_NaN();
constexpr double inf = std::numeric_limits<double>::infinity();
constexpr stat statistics[] = {stat::sum, stat::mean, stat::count, stat::var,
                               stat::std, stat::min,  stat::max};

/// Empty `keys` or `times` are not given.
doubles roll(stat statistic, const column& x, window shape, const codes& keys = {},
             const integers& times = {}, threads limit = {}) {
  const column clock(times.data(), times.size());
  if (!times.empty()) shape.times = &clock;
  test::listed_groups groups(keys);
  doubles y(x.size(), -12345);
  std::vector<std::uint8_t> validity(y.size() / 8 + 1, 0xff);
  rolling(statistic, x, keys.empty() ? nullptr : &groups, shape, {y.data(), validity.data()},
          limit);
  std::size_t wrong_bits = 0;
  for (std::size_t i = 0; i < y.size(); ++i) {
    wrong_bits += ((validity[i / 8] >> i % 8 & 1) != 0) == std::isnan(y[i]) ? 1 : 0;
  }
  EXPECT_EQ(wrong_bits, 0);
  return y;
}

template <class T>
column column_of(const std::vector<T>& x) {
  return {x.data(), x.size()};
}

/// Whether row j of a group is in the window of its row i.
bool in_window(const window& shape, const integers& times, std::int64_t i, std::int64_t j) {
  if (times.empty()) {
    const std::int64_t last =
        shape.length == 0 ? i - 1 : i + (shape.center ? (shape.length - 1) / 2 : 0);
    return last - j >= (shape.closed_right ? 0 : 1) &&
           last - j < shape.length + (shape.closed_left ? 1 : 0);
  }
  const std::int64_t twice = 2 * std::abs(times[j] - times[i]) * (j < i ? -1 : 1);
  const std::int64_t right = shape.center ? shape.length : 0, left = right - 2 * shape.length;
  return (twice > left || (twice == left && (shape.closed_left || j >= i))) &&
         (twice < right || (twice == right && shape.closed_right)) && (shape.center || j <= i);
}

/// The textbook's two passes.
double statistic_of(stat statistic, doubles x, const window& shape) {
  const std::size_t rows = x.size();
  std::erase_if(
      x, [&](double v) { return statistic == stat::count ? std::isnan(v) : !std::isfinite(v); });
  const auto n = static_cast<long double>(x.size());
  if ((statistic == stat::count ? rows : x.size()) < shape.min_periods) return gap;
  if (statistic == stat::count) return static_cast<double>(n);
  long double sum = 0, squares = 0;
  for (const double v : x) sum += v;
  if (statistic == stat::sum) return static_cast<double>(sum);
  if (x.empty()) return gap;
  if (statistic == stat::mean) return static_cast<double>(sum / n);
  if (statistic == stat::min) return *std::min_element(x.begin(), x.end());
  if (statistic == stat::max) return *std::max_element(x.begin(), x.end());
  if (n <= shape.ddof) return gap;
  for (const double v : x) squares += (v - sum / n) * (v - sum / n);
  const auto variance = static_cast<double>(squares / (n - shape.ddof));
  return statistic == stat::var ? variance : std::sqrt(variance);
}

testing::AssertionResult close(double actual, double expected, std::size_t row) {
  if (test::identical(actual, expected) ||
      (std::isfinite(expected) && std::abs(actual - expected) <= 1e-13 * std::abs(expected))) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "row " << row << ": " << actual << ", not " << expected;
}

doubles with_gaps(std::size_t n, std::uint64_t seed) {
  doubles x = test::random_values<double>(n, seed, 1, 9);
  test::random_bits random(seed + 1);
  for (double& value : x) value = random() % 5 == 0 ? gap : value;
  return x;
}

integers rising_times(std::size_t n, std::uint64_t seed) {
  test::random_bits random(seed);
  integers times(n);
  std::int64_t now = -20;
  for (std::int64_t& time : times) time = now += static_cast<std::int64_t>(random() % 3);
  return times;
}

TEST(Rolling, EveryOptionAgreesWithTheDefinition) {
  test::random_bits random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    const std::size_t n = 1 + random() % 50;
    const window shape{static_cast<std::int64_t>(random() % (trial % 4 == 0 ? 120 : 9)),
                       nullptr,
                       random() % 4,
                       random() % 2 == 0,
                       random() % 2 == 0,
                       random() % 2 == 0,
                       static_cast<int>(random() % 3)};
    doubles x = with_gaps(n, random());
    for (const double rare : {inf, -inf, 1e30}) x[random() % n] = trial % 3 == 0 ? rare : x[0];
    codes keys(random() % 2 * n);
    for (std::uint32_t& key : keys) key = random() % 4;
    integers times = rising_times(random() % 2 * n, random());
    for (std::size_t i = 0; i < times.size(); ++i) {  // the times of group 2 fall
      if (keys.empty() ? trial % 5 == 0 : keys[i] == 2) times[i] = -times[i];
    }
    const stat statistic = statistics[trial % 7];
    const doubles y = roll(statistic, column_of(x), shape, keys, times);
    for (std::size_t row = 0; row < n; ++row) {
      doubles group, inside;
      integers group_times;
      std::int64_t own = 0;
      for (std::size_t j = 0; j < n; ++j) {
        if (!keys.empty() && keys[j] != keys[row]) continue;
        if (j == row) own = std::ssize(group);
        group.push_back(x[j]);
        if (!times.empty()) group_times.push_back(times[j]);
      }
      for (std::int64_t j = 0; j < std::ssize(group); ++j) {
        if (in_window(shape, group_times, own, j)) inside.push_back(group[j]);
      }
      const bool no_key = !keys.empty() && keys[row] == no_group;
      ASSERT_TRUE(close(y[row], no_key ? gap : statistic_of(statistic, inside, shape), row))
          << "trial " << trial;
    }
  }
}

TEST(Rolling, LongColumnsHaveTheSameBitsOnAnyThreadsAndInstructionSet) {
  const std::size_t n = 70'001;
  doubles x = with_gaps(n, 2);
  std::fill_n(&x[40'000], 1700, gap);  // whole pieces with no value
  x[60'000] = inf;
  column chunks(detail::element_of<double>);
  for (std::size_t at = 0; at < n; at += 997)
    chunks.append({&x[at], std::min<std::size_t>(997, n - at)});
  const codes one_group(n, 1);
  const std::pair<stat, window> cases[] = {{stat::count, {1}},
                                           {stat::std, {7, nullptr, 5, true}},
                                           {stat::min, {512, nullptr, 1, false, true, false}},
                                           {stat::mean, {513, nullptr, 400}},
                                           {stat::var, {5003, nullptr, 1, false, false, false}},
                                           {stat::max, {30'000, nullptr, 1, true}},
                                           {stat::sum, {100'000}}};
  for (const auto& one : cases) {
    const stat statistic = one.first;
    const window shape = one.second;
    SCOPED_TRACE(shape.length);
    const doubles expected = roll(statistic, chunks, shape, {}, {}, threads(1));
    const doubles queued = roll(statistic, column_of(x), shape, one_group);
    for (std::size_t row = 0; row < n; ++row) ASSERT_TRUE(close(expected[row], queued[row], row));
    EXPECT_TRUE(shape.length > 512 || test::same_bits(expected, queued));
    doubles inside;
    for (std::int64_t j = 0; j < std::ssize(x); ++j) {
      if (in_window(shape, {}, n / 2, j)) inside.push_back(x[j]);
    }
    EXPECT_TRUE(close(expected[n / 2], statistic_of(statistic, inside, shape), n / 2));
    test::for_each_isa(
        [&] { EXPECT_TRUE(test::same_bits(roll(statistic, column_of(x), shape), expected)); });
  }
}

TEST(Rolling, LongDurationsAreCutTheSameWayOnAnyThreads) {
  const std::size_t n = 70'000;
  const doubles x = with_gaps(n, 3);
  const integers times = rising_times(n, 4);
  const codes one_group(n, 1);
  for (const window shape : {window{10, nullptr, 1, false, true, false}, window{60'000},
                             window{0, nullptr, 1, true}, window{5000, nullptr, 1, true}}) {
    // These sums are exact, so the cuts cannot show.
    EXPECT_TRUE(test::same_bits(roll(stat::sum, column_of(x), shape, {}, times),
                                roll(stat::sum, column_of(x), shape, one_group, times)));
  }
  EXPECT_TRUE(test::same_bits(roll(stat::var, column_of(x), {300}, {}, times),
                              roll(stat::var, column_of(x), {300}, {}, times, threads(1))));
}

TEST(Rolling, AGroupHasTheBitsThatItHasAlone) {
  const std::size_t n = 40'000;
  const doubles x = with_gaps(n, 5);
  test::random_bits random(6);
  codes keys(n);
  for (std::size_t i = 0; i < n; ++i) keys[i] = random() % (i / 100 + 2);  // new ones keep coming
  for (const window shape : {window{40, nullptr, 1}, window{9, nullptr, 1, true}}) {
    const doubles y = roll(stat::std, column_of(x), shape, keys);
    for (const std::uint32_t key : {1, 150, 390}) {
      doubles own, results;
      for (std::size_t i = 0; i < n; ++i) {
        if (keys[i] == key) own.push_back(x[i]), results.push_back(y[i]);
      }
      EXPECT_TRUE(test::same_bits(results, roll(stat::std, column_of(own), shape)));
    }
  }
}

TEST(Rolling, ValuesThatHaveLeftLeaveNoTrace) {
  const doubles spikes{900, 2.1e17, 2.6e17, 1204, 1210};
  EXPECT_EQ(roll(stat::std, column_of(spikes), {2}).back(), std::sqrt(18.0));
  for (const double value : {0.0, 0.1, -1e9 / 3}) {
    doubles x(3000, value);
    x[0] = 1000, x[1] = inf, x[1500] = gap;
    for (const std::int64_t length : {3, 10, 700}) {
      const doubles mean = roll(stat::mean, column_of(x), {length});
      const doubles variance = roll(stat::var, column_of(x), {length});
      EXPECT_EQ(std::count(mean.begin() + length + 1, mean.end(), value), 2999 - length);
      EXPECT_EQ(std::count(variance.begin() + length + 1, variance.end(), 0), 2999 - length);
    }
  }
}

TEST(Rolling, LongWindowsLoseNoDigits) {
  // Whole numbers of up to 53 bits, whose sums int128 has exactly.
  const std::int64_t length = 20'000;
  doubles x = test::random_values<double>(3 * length, 7, 0x1p50, 0x1p53);
  for (double& value : x) value = std::floor(value);
  const doubles sums = roll(stat::sum, column_of(x), {length});
  detail::int128 total = 0;
  for (std::int64_t i = 0; i < std::ssize(x); ++i) {
    total += static_cast<std::int64_t>(x[i] - (i < length ? 0 : x[i - length]));
    ASSERT_EQ(sums[i], static_cast<double>(total)) << i;
  }
  // The outlier is the origin of its block.
  std::fill(x.begin(), x.end(), 1e9 + 0.1);
  x[length] = 0.3;
  const double expected = (x[0] - 0.3) * (x[0] - 0.3) / length;
  EXPECT_NEAR(roll(stat::var, column_of(x), {length})[2 * length - 1] / expected, 1, 1e-11);
}

TEST(Rolling, OnlyAResultOverflows) {
  constexpr double most = std::numeric_limits<double>::max();
  constexpr double least = std::numeric_limits<double>::denorm_min();
  const doubles x{most, most, -most, -most, least, least, least};
  for (const codes& keys : {codes{}, codes(x.size(), 1)}) {
    EXPECT_EQ(roll(stat::sum, column_of(x), {3}, keys),
              (doubles{most, inf, most, -most, -inf, -most, 3 * least}));
    EXPECT_EQ(roll(stat::mean, column_of(x), {2}, keys),
              (doubles{most, most, 0, -most, -most / 2, least, least}));
    EXPECT_TRUE(test::same_bits(roll(stat::var, column_of(x), {2}, keys),
                                doubles{gap, 0, inf, 0, inf, 0, 0}));
  }
  const doubles huge(2000, most);
  EXPECT_EQ(roll(stat::mean, column_of(huge), {700}), huge);
}

TEST(Rolling, FloatsGiveTheBitsOfTheSameValuesAsDoubles) {
  std::vector<float> x = test::random_values<float>(3000, 10);
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = std::ldexp(x[i], static_cast<int>(i % 50));
  x[5] = NAN, x[900] = INFINITY;
  const doubles widened(x.begin(), x.end());
  for (const stat statistic : {stat::sum, stat::mean}) {
    for (const std::int64_t length : {30, 700}) {
      EXPECT_TRUE(test::same_bits(roll(statistic, column_of(x), {length}),
                                  roll(statistic, column_of(widened), {length})));
    }
  }
}

TEST(Rolling, LargeIntegersAreNotRoundedFirst) {
  constexpr std::int64_t big = std::int64_t{1} << 62;
  const integers x{big + 1, -big, 77, big + 1, big + 3, big + 2};
  const std::uint8_t mask[] = {0, 0, 1, 0, 0, 0};
  const column signed_x(x.data(), x.size(), {.mask = mask});
  const std::vector<std::uint64_t> top{~0ULL, ~0ULL - 2, ~0ULL - 4};
  for (const integers& times : {integers{}, integers{0, 1, 2, 3, 4, 5}}) {
    EXPECT_TRUE(test::same_bits(roll(stat::sum, signed_x, {3}, {}, times),
                                doubles{0x1p62, 1, 1, 1, 0x1p63, 0x3p62}));
    EXPECT_EQ(roll(stat::mean, signed_x, {3}, {}, times)[3], 0.5);
    EXPECT_EQ(roll(stat::var, signed_x, {3}, {}, times)[5], 1);
  }
  EXPECT_EQ(roll(stat::std, column_of(top), {3})[2], 2);
  EXPECT_EQ(roll(stat::sum, column_of(top), {3})[2], 0x3p64);
  // A double holds each of these, but not each partial sum.
  const integers near{(big >> 9) - 1, (big >> 9) - 2, 1 - (big >> 9), -5, -6};
  EXPECT_EQ(roll(stat::sum, column_of(near), {3})[2], 0x1p53 - 2);
  EXPECT_EQ(roll(stat::mean, column_of(near), {2})[4], -5.5);
}

TEST(Rolling, OneLargeIntegerChangesNoOtherWindow) {
  integers x = test::random_values<std::int64_t>(2000, 9);
  std::vector<std::uint8_t> mask(x.size());
  doubles reals(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    mask[i] = x[i] % 7 == 0 ? 1 : 0;  // and keeps its huge value
    if (mask[i] == 0) x[i] >>= 24;
    reals[i] = mask[i] == 0 ? static_cast<double>(x[i]) : gap;
  }
  for (const stat statistic : {stat::mean, stat::var}) {
    for (const std::int64_t last : {std::int64_t{0}, std::int64_t{1} << 60}) {
      x.back() = last, mask.back() = 0;
      for (const std::int64_t length : {20, 500}) {
        doubles y = roll(statistic, {x.data(), x.size(), {.mask = mask.data()}}, {length});
        const doubles expected = roll(statistic, column_of(reals), {length});
        y.back() = expected.back();
        EXPECT_TRUE(test::same_bits(y, expected)) << length;
      }
    }
  }
}

TEST(Rolling, TakesTimesAndLengthsOfAnySize) {
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  const doubles x{1, 2, 4};
  EXPECT_EQ(roll(stat::sum, column_of(x), {most, nullptr, 1, false, true}, {}, {-most, 0, most}),
            (doubles{1, 3, 6}));
  EXPECT_EQ(roll(stat::sum, column_of(x), {most, nullptr, 1, true, true}), (doubles{7, 7, 7}));
}

TEST(Rolling, NamesATimeThatIsOutOfOrderOrMissing) {
  const auto error_of = [](const integers& times, const codes& keys) -> std::string {
    const column clock(times.data(), times.size(), {.least_is_missing = true});
    try {
      roll(stat::sum, column_of(times), {5, &clock}, keys);
    } catch (const std::invalid_argument& error) {
      return error.what();
    }
    return "";
  };
  constexpr std::int64_t never = std::numeric_limits<std::int64_t>::min();
  EXPECT_NE(error_of({1, 1, 3, 0}, {}).find("row 3 is out of order"), std::string::npos);
  EXPECT_NE(error_of({5, 1, 4, 6}, {1, 2, 1, 1}).find("row 3 is out"), std::string::npos);
  EXPECT_NE(error_of({1, never}, {}).find("row 1 is missing"), std::string::npos);
  EXPECT_EQ(error_of({5, 1, never, 6}, {1, 2, no_group, 1}), "");
  integers times = rising_times(70'000, 8);
  times[32'768] = times[32'767] - 1;  // where two runs meet
  EXPECT_NE(error_of(times, {}).find("row 32768 is out"), std::string::npos);
}

}  // namespace
}  // namespace upsweep::tables
