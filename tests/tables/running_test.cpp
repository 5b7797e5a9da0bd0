// What comparing with pandas cannot show: the seams between batches and threads, and accuracy.
#include "tables/running.hpp"

#include <cmath>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <vector>

#include "support/listed_groups.hpp"
#include "support/support.hpp"
#include "tables/ewm.hpp"

namespace upsweep::tables {
namespace {

using reals = std::vector<double>;
using integers = std::vector<std::int64_t>;
using codes = std::vector<std::uint32_t>;
using test::same_bits;

constexpr double no_value = std::numeric_limits<double>::quiet_NaN();
constexpr std::size_t reach = 3000;

/// Small whole numbers, as reals and above 2^53, with gaps of a row and of most of the column.
struct gappy_table {
  gappy_table(std::size_t n, std::uint32_t groups) : mask(n), x(n), wide(n), keys(n, 1) {
    test::random_bits random(n + groups);
    for (std::size_t i = 0; i < n; ++i) {
      mask[i] = random() % 4 == 0 || (i > n / 2 - 2000 && i < n - 2000) ? 1 : 0;
      wide[i] = static_cast<std::int64_t>(random() % 100);
      x[i] = mask[i] != 0 ? no_value : static_cast<double>(wide[i]);
      wide[i] += offset;
      if (groups > 0) keys[i] = random() % groups;
    }
  }

  /// `step(state, x)` gives a row's result. Each state begins as {NaN, 0}.
  template <class Step>
  [[nodiscard]] reals by_loop(bool reverse, Step step) const {
    std::vector<std::pair<double, std::size_t>> states(20000, {no_value, 0});
    reals y(x.size(), no_value);
    for (std::size_t k = 0; k < x.size(); ++k) {
      const std::size_t i = reverse ? x.size() - 1 - k : k;
      if (keys[i] != no_group) y[i] = step(states[keys[i]], x[i]);
    }
    return y;
  }

  /// Checks `call(column, result)` on the reals and, if it `selects`, on the wide integers.
  template <class Call>
  void expect(const reals& expected, bool selects, Call call) const {
    reals y(x.size(), -1);
    call(column(x.data(), x.size()), result{y.data()});
    EXPECT_TRUE(same_bits(y, expected));
    if (!selects) return;
    integers out(x.size());
    std::vector<std::uint8_t> valid(x.size() / 8 + 1, 0xff);
    call(column(wide.data(), x.size(), {.mask = mask.data()}), result{out.data(), valid.data()});
    for (std::size_t i = 0; i < x.size(); ++i) {
      y[i] = (valid[i / 8] >> i % 8 & 1) != 0 ? static_cast<double>(out[i] - offset) : no_value;
    }
    EXPECT_TRUE(same_bits(y, expected));
  }

  static constexpr std::int64_t offset = -(std::int64_t{1} << 60);
  std::vector<std::uint8_t> mask;
  reals x;
  integers wide;
  codes keys;
};

TEST(Running, MatchesPlainLoopsAcrossBatchesAndThreads) {
  const auto sum = [](auto& group, double x) {
    return std::isnan(x) ? x : group.first = std::isnan(group.first) ? x : group.first + x;
  };
  const auto most = [](auto& group, double x) {
    return std::isnan(x) ? x : group.first = std::fmax(group.first, x);
  };
  const auto latest = [](auto& group, double x) {
    if (!std::isnan(x)) group = {x, 0};
    return group.second++ <= reach ? group.first : no_value;
  };
  for (const std::uint32_t count : {0, 3, 20000}) {
    const gappy_table table(count == 0 ? 527001 : 40001, count);
    test::listed_groups groups(table.keys);
    grouping* const by = count == 0 ? nullptr : &groups;
    for (const bool reverse : {false, true}) {
      for (const running_op op : {running_op::sum, running_op::max}) {
        const bool sums = op == running_op::sum;
        table.expect(sums ? table.by_loop(reverse, sum) : table.by_loop(reverse, most), !sums,
                     [&](const column& x, result y) { cumulate(op, x, by, reverse, y, {}); });
      }
      table.expect(table.by_loop(reverse, latest), true,
                   [&](const column& x, result y) { fill(x, by, reverse, reach, y, {}); });
    }
  }
}

reals weighted(ewm_statistic statistic, const reals& x, const ewm_options& options) {
  reals y(x.size());
  ewm(statistic, {x.data(), x.size()}, nullptr, options, {y.data()}, {});
  return y;
}

TEST(Running, ExponentialStatisticsMatchTheirDefinitionsOnALargeOffset) {
  constexpr double offset = 0x1p40, alpha = 0.125;
  reals x = test::random_values<double>(60, 1, offset, offset + 1);
  x[7] = x[8] = no_value;
  const reals means = weighted(ewm_statistic::mean, x, {.alpha = alpha});
  const reals variances = weighted(ewm_statistic::var, x, {.alpha = alpha});
  for (std::size_t i = 1; i < x.size(); ++i) {
    long double weight = 1, total = 0, squared = 0, first = 0, second = 0;
    for (std::size_t j = i + 1; j-- > 0; weight *= 1 - alpha) {
      if (std::isnan(x[j])) continue;
      total += weight;
      squared += weight * weight;
      first += weight * (x[j] - offset);
      second += weight * (x[j] - offset) * (x[j] - offset);
    }
    const long double variance = (second * total - first * first) / (total * total - squared);
    EXPECT_NEAR(means[i], offset + static_cast<double>(first / total), offset * 1e-15);
    EXPECT_NEAR(variances[i], static_cast<double>(variance), 1e-14);
  }
}

TEST(Running, ExponentialStatisticsKeepConstantsAndForgetThePast) {
  const reals constant(100, 0.1);
  EXPECT_EQ(weighted(ewm_statistic::mean, constant, {.alpha = 0.3}), constant);
  EXPECT_EQ(weighted(ewm_statistic::std, constant, {.alpha = 0.3}).back(), 0);
  EXPECT_EQ(weighted(ewm_statistic::mean, {1e17, 1}, {.alpha = 1}).back(), 1);
  EXPECT_DOUBLE_EQ(weighted(ewm_statistic::mean, {1.5e308, -1.5e308}, {}).back(), -5e307);

  reals fading(10000, 0);
  fading[0] = 1000;
  EXPECT_EQ(weighted(ewm_statistic::mean, fading, {.alpha = 0.1}).back(), 0);
  EXPECT_EQ(weighted(ewm_statistic::var, fading, {.alpha = 0.1}).back(), 0);
  reals apart(200, no_value);  // two values have one variance, whatever their weights
  apart.front() = 1;
  apart.back() = 7;
  EXPECT_DOUBLE_EQ(weighted(ewm_statistic::var, apart, {}).back(), 18);
}

TEST(Running, AnExponentialVarianceComesBackFromOverflow) {
  constexpr double scale = 0x1p520;  // exact, and without it nothing overflows
  reals x(2500);
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = static_cast<double>(i % 3) * 0x1p100;
  x[1] = std::numeric_limits<double>::max();
  x[2] = -x[1];
  x[2200] = 1e154;  // just within range, so that its part still counts beyond
  x[2201] = 1e155;
  reals small = x;
  for (double& value : small) value /= scale;
  for (const bool bias : {false, true}) {
    reals deviations = weighted(ewm_statistic::std, small, {.bias = bias});
    reals variances = weighted(ewm_statistic::var, small, {.bias = bias});
    for (double& value : deviations) value *= scale;
    for (double& value : variances) value = value * scale * scale;
    EXPECT_TRUE(same_bits(weighted(ewm_statistic::std, x, {.bias = bias}), deviations));
    EXPECT_TRUE(same_bits(weighted(ewm_statistic::var, x, {.bias = bias}), variances));
  }
  EXPECT_EQ(weighted(ewm_statistic::var, x, {.alpha = 1, .bias = true}), reals(x.size(), 0));
}

TEST(Running, TimesAreSubtractedExactlyAndMustBeSorted) {
  integers ticks{std::int64_t{1} << 60, (std::int64_t{1} << 60) + 2};
  const column times(ticks.data(), 2);
  EXPECT_DOUBLE_EQ(weighted(ewm_statistic::mean, {5, 10}, {.times = &times}).back(), 9);
  ticks[1] -= 3;
  EXPECT_THROW(weighted(ewm_statistic::mean, {5, 10}, {.times = &times}), std::invalid_argument);
}

}  // namespace
}  // namespace upsweep::tables
