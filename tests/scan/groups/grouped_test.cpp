#include <cmath>
#include <complex>
#include <cstdint>
#include <deque>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

#include <upsweep/scan/grouped.hpp>

#include "support/caller.hpp"
#include "support/support.hpp"

namespace upsweep {
namespace {

using test::random_values;
using test::same_bits;
using ints = std::vector<int>;
using reals = std::vector<double>;

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double missing = std::numeric_limits<double>::quiet_NaN();

/// Ids that change after every `run` rows.
ints random_ids(std::size_t n, int count, std::size_t run = 1) {
  const auto draws = random_values<std::uint32_t>(n, count);
  ints ids(n);
  for (std::size_t i = 0; i < n; ++i) ids[i] = static_cast<int>(draws[i / run] % count);
  return ids;
}

/// Checks each form against a plain loop from `init`, which is left out once if it is `neutral`.
template <class T, class Op>
void expect_plain_loop(const std::vector<T>& x, const ints& ids, int count, Op op, T init,
                       bool neutral) {
  std::vector<T> last(count, init), before = x, after = x;
  for (std::size_t i = 0; i < x.size(); ++i) {
    before[i] = last[ids[i]];
    after[i] = last[ids[i]] = op(before[i], x[i]);
  }
  for (const threads limit : {threads(1), threads(3)}) {
    std::vector<T> y = x, totals(count);
    const auto by = groups(ids, count);
    grouped_exclusive_scan(limit, y, by, y, init, op);
    EXPECT_TRUE(y == before);
    neutral ? grouped_inclusive_scan(limit, x, by, y, op)
            : grouped_inclusive_scan(limit, x, by, y, op, init);
    EXPECT_TRUE(y == after);
    grouped_reduce(limit, x, by, totals, op, init);
    EXPECT_TRUE(totals == last);
  }
}

reals scanned(const reals& x, const ints& ids, auto op) {
  reals y(x.size());
  grouped_inclusive_scan(x, groups(ids, 9), y, op);
  return y;
}

/// Composes maps v -> a v + b of 32-bit integers, so it is exact and does not commute.
const auto then = [](std::uint64_t f, std::uint64_t g) {
  const std::uint64_t a = g >> 32;
  return (f >> 32) * a << 32 | static_cast<std::uint32_t>(a * f + g);
};

TEST(Grouped, MatchesAPlainLoopOnFewManyAndSortedGroups) {
  for (const std::size_t n : {0, 1, 33, 513, 20000}) {
    const auto x = random_values<int>(n, n);
    for (const int count : {1, 5, 20000}) {
      for (const std::size_t run : {1, 100}) {
        const ints ids = random_ids(n, count, run);
        expect_plain_loop(x, ids, count, plus{}, 7, false);
        expect_plain_loop(x, ids, count, minimum{}, INT32_MAX, true);
      }
    }
  }
}

TEST(Grouped, KeepsOperandsInOrderAcrossThreads) {
  auto maps = random_values<std::uint64_t>(800001, 1);
  for (auto& map : maps) map |= std::uint64_t{1} << 32;  // so that none forgets those before it
  ints ids = random_ids(maps.size(), 50);
  ids[3] = 50;  // groups that most parts lack
  ids.back() = 51;
  expect_plain_loop(maps, ids, 53, then, std::uint64_t{1} << 32, true);
  expect_plain_loop(ints(ids.size(), 3), ids, 53, plus{}, 7, false);
}

TEST(Grouped, TakesAnyRangesAndTypes) {
  const std::vector<std::string> words{"a", "b", "c", "d"};
  const std::deque<std::int8_t> ids{1, 0, 1, 1};
  std::vector<std::string> joined(4);
  grouped_inclusive_scan(words, groups(ids, 1000), joined);
  EXPECT_TRUE(joined == (std::vector<std::string>{"a", "b", "ac", "acd"}));

  const std::vector<std::int8_t> bytes{100, -1, 100, 100};
  ints wide(4);
  grouped_inclusive_scan(reversed(bytes), groups(reversed(ids), 2), reversed(wide));
  EXPECT_EQ(wide, (ints{300, -1, 200, 100}));

  grouped_inclusive_scan(reals{1, 9, 3, 2}, groups(ids, 2), wide, argmax{});
  EXPECT_EQ(wide, (ints{0, 0, 1, 1}));  // places within the group
}

TEST(Grouped, AnEmptyGroupHasTheIdentityOrIsRefused) {
  const ints ids{2, 0};
  reals totals(3);
  grouped_reduce(reals{-0.0, 4}, groups(ids, 3), totals);
  EXPECT_TRUE(same_bits(totals, reals{4, 0.0, -0.0}));
  ints least(3);
  grouped_reduce(ints{5, 6}, groups(ids, 3), least, minimum{});
  EXPECT_EQ(least, (ints{6, INT32_MAX, 5}));

  const std::vector<std::uint64_t> maps{1, 2}, untouched{7, 7, 7};
  auto out = untouched;
  EXPECT_THROW(grouped_reduce(maps, groups(ids, 3), out, then), std::invalid_argument);
  EXPECT_TRUE(out == untouched);
}

TEST(Grouped, RefusesBadArgumentsWithNothingWritten) {
  const ints x(300000, 1), untouched(x.size(), 7);
  ints ids = random_ids(x.size(), 4), y = untouched;
  const auto refusal = [&](const ints& given, std::size_t count) -> std::string {
    try {
      grouped_inclusive_scan(x, groups(given, count), y);
    } catch (const std::invalid_argument& error) {
      return error.what();
    }
    return "none";
  };
  EXPECT_NE(refusal(ids, 0), "none");
  EXPECT_NE(refusal(ids, -1), "none");
  EXPECT_EQ(refusal(y, 8), "upsweep: the output overlaps the group ids");
  EXPECT_EQ(refusal({0}, 4), "upsweep: the array of group ids has 1 elements, but needs 300000");
  EXPECT_THROW(grouped_reduce(x, groups(ids, 4), y), std::invalid_argument);
  ids.back() = 4;
  EXPECT_EQ(refusal(ids, 4), "upsweep: the group id at index 299999 is 4, which is not in [0, 4)");
  ids[70] = -1;
  EXPECT_EQ(refusal(ids, 5), "upsweep: the group id at index 70 is -1, which is not in [0, 5)");
  const std::vector<std::int64_t> wraps_to_zero(x.size(), std::int64_t{1} << 32);
  EXPECT_THROW(grouped_inclusive_scan(x, groups(wraps_to_zero, 1), y), std::invalid_argument);
  EXPECT_EQ(y, untouched);
}

TEST(Grouped, AGroupHasTheBitsThatItHasAloneInAnyMode) {
  reals x = random_values<double>(20000, 1), own, own_sums;
  const ints ids = random_ids(x.size(), 9);
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (ids[i] == 4) own.push_back(x[i]);
    if (ids[i] != 4 && i % 50 == 0) x[i] = i % 100 == 0 ? inf : -inf;
  }
  const reals sums = scanned(x, ids, plus{});
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (ids[i] == 4) own_sums.push_back(sums[i]);
  }
  EXPECT_TRUE(same_bits(own_sums, scanned(own, ints(own.size()), plus{})));

  test::for_each_isa([&] { EXPECT_TRUE(same_bits(scanned(x, ids, plus{}), sums)); });
  reals y;
  for (const test::float_mode mode : test::unusual_modes) {
    test::on_a_small_stack([&] { test::in_mode(mode, [&] { y = scanned(x, ids, plus{}); }); });
    EXPECT_TRUE(same_bits(y, sums));
  }
}

TEST(Grouped, SumsDoNotDrift) {
  const ints ids = random_ids(1 << 19, 2);
  const reals sums = scanned(reals(ids.size(), 0.1), ids, plus{});
  std::vector<float> narrow(ids.size(), 0.1F);
  grouped_inclusive_scan(narrow, groups(ids, 2), narrow);
  double rows[2] = {};
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const double count = ++rows[ids[i]];  // one product is the exact sum, rounded once
    wrong += sums[i] != count * 0.1 || narrow[i] != static_cast<float>(count * 0.1F);
  }
  EXPECT_EQ(wrong, 0);
}

TEST(Grouped, AProductGoesFarOutOfRangeAndComesBack) {
  for (const int step : {-37, 37}) {
    reals x, expected;
    for (int i = 1, exponent = 0; i <= 200; ++i) {
      const int shift = i <= 100 ? step : -step;
      x.push_back(std::ldexp(-1, shift));
      expected.push_back(std::ldexp(i % 2 == 0 ? 1 : -1, exponent += shift));
    }
    const ints one(x.size());
    EXPECT_TRUE(same_bits(scanned(x, one, multiplies{}), expected));
    for (const double last : {0.0, inf}) {  // whatever the exponent was
      x[90] = last;
      EXPECT_EQ(scanned(x, one, multiplies{})[91], -last);
    }
  }
}

TEST(Grouped, InventsNoSpecialValues) {
  const ints one(4);
  constexpr double most = std::numeric_limits<double>::max();
  EXPECT_EQ(scanned({1, 1e100, 1, -1e100}, one, plus{}).back(), 2);
  EXPECT_TRUE(same_bits(scanned({1, inf, 1, -inf}, one, plus{}), reals{1, inf, inf, missing}));
  EXPECT_EQ(scanned({-0x1.8p971, most, -most, 0}, one, plus{}).back(), -0x1.8p971);
  EXPECT_EQ(scanned({1, missing, 2, 3}, one, skip_nan(plus{})), (reals{1, 1, 3, 6}));
  EXPECT_EQ(scanned({0x1p-800, 0x1p-800, 0x1p900, 3}, one, multiplies{}),
            (reals{0x1p-800, 0, 0x1p-700, 0x3p-700}));
  EXPECT_TRUE(same_bits(scanned({-0.0, 0.0, missing, 1}, one, maximum{}),
                        reals{-0.0, 0.0, missing, missing}));
  EXPECT_DOUBLE_EQ(scanned({-inf, 1000, 1000, 0}, one, log_sum_exp{}).back(), 1000 + std::log(2));

  const std::vector<std::complex<double>> z{{inf, 0}, {1, 2}, {3, 4}};
  const ints ids{0, 1, 1};
  auto w = z;
  grouped_inclusive_scan(z, groups(ids, 2), w, multiplies{});
  EXPECT_TRUE(w[0] == z[0] && w[2] == std::complex<double>(-5, 10));
  grouped_inclusive_scan(z, groups(ids, 2), w);
  EXPECT_TRUE(w[0] == z[0] && w[2] == std::complex<double>(4, 6));
}

}  // namespace
}  // namespace upsweep
