// A user's operators with a lift or a lower, against plain arithmetic.
#include <upsweep/scan/axis.hpp>
#include <upsweep/scan/segmented.hpp>

#include "scan/reference.hpp"
#include "support/support.hpp"

namespace upsweep::test {
namespace {

struct running_mean {
  struct partial {
    std::int64_t sum, count;
  };

  static partial lift(int x) { return {x, 1}; }
  partial operator()(partial a, partial b) const { return {a.sum + b.sum, a.count + b.count}; }
  static double lower(partial p) {
    return static_cast<double>(p.sum) / static_cast<double>(p.count);
  }
};

/// The sum of index * x, on the compiled kernels.
struct first_moment {
  using combines_as = plus;
  plus op;

  static std::int64_t lift(int x, std::uint64_t index) {
    return x * static_cast<std::int64_t>(index);
  }
};

/// The same on the loops for `long double`.
struct long_moment {
  using combines_as = plus;
  plus op;

  static long double lift(int x, std::uint64_t index) {
    return x * static_cast<long double>(index);
  }
};

/// The square root of the sum of squares.
struct length {
  using combines_as = plus;
  plus op;

  static auto lift(auto x) { return x * x; }
  static double lower(double squares) { return std::sqrt(squares); }
};

TEST(Lift, PartialsMayBeOfAnotherType) {
  const auto bytes = random_values<std::int8_t>(long_enough, 1);
  const std::vector<int> x(bytes.begin(), bytes.end());
  std::vector<double> means(x.size()), expected;
  upsweep::inclusive_scan(threads(3), x, means, exact(running_mean{}));
  double sum = 0;
  expected.reserve(x.size());
  for (const int value : x)
    expected.push_back((sum += value) / static_cast<double>(expected.size() + 1));
  EXPECT_TRUE(same_bits(means, expected));
  EXPECT_EQ(reduce(x, running_mean{}), expected.back());
  EXPECT_EQ(reduce(std::vector{1, 2}, running_mean{}, running_mean::partial{9, 1}), 4.0);

  std::vector<running_mean::partial> partials(x.size());
  upsweep::inclusive_scan(x, partials, running_mean{});
  EXPECT_EQ(partials.back().sum, sum);
}

TEST(Lift, TheIndexCountsFromTheStartOfTheSliceOrSegment) {
  const std::vector<int> ones(long_enough, 1);
  const auto triangle = [](std::size_t i) { return static_cast<std::int64_t>(i * (i + 1) / 2); };
  std::vector<std::int64_t> y(ones.size());
  upsweep::inclusive_scan(threads(3), ones, y, first_moment{});
  for (std::size_t i = 0; i < y.size(); ++i) ASSERT_EQ(y[i], triangle(i));

  segmented_inclusive_scan(ones, offsets(std::vector<std::size_t>{0, 7, ones.size()}), y,
                           first_moment{});
  for (std::size_t i = 0; i < y.size(); ++i) ASSERT_EQ(y[i], triangle(i < 7 ? i : i - 7));

  upsweep::inclusive_scan(strided(ones.data(), {300, 40}), strided(y.data(), {300, 40}), axis(0),
                          first_moment{});
  for (std::size_t i = 0; i < 300 * 40; ++i) ASSERT_EQ(y[i], triangle(i / 40));

  std::vector<long double> reals(order::tile_size + 37);
  upsweep::inclusive_scan(std::span(ones.data(), reals.size()), reals, long_moment{});
  for (std::size_t i = 0; i < reals.size(); ++i) ASSERT_EQ(reals[i], triangle(i));
}

TEST(Lift, AnAdaptorIsLiftedAndLoweredOnce) {
  std::vector<double> x{3, 4, 12};
  upsweep::inclusive_scan(x, x, length{});
  EXPECT_EQ(x, (std::vector<double>{3, 5, 13}));
  std::vector<double> totals(2);
  segmented_reduce(std::vector<double>{3, 4, 5, 12}, offsets(std::vector{0, 2, 4}), totals,
                   length{});
  EXPECT_EQ(totals, (std::vector<double>{5, 13}));
}

/// Counts the odd elements.
struct odd_count {
  using combines_as = plus;
  plus op;

  static auto lift(std::integral auto x) { return x & 1; }
};

TEST(Lift, OneThatRefusesTheTypeOfTheCalculationComesBeforeTheCast) {
  std::vector<double> y(3);
  upsweep::inclusive_scan(std::vector{3, 4, 5}, y, odd_count{});
  EXPECT_EQ(y, (std::vector<double>{1, 1, 2}));
}

TEST(Lift, AConstOperatorKeepsIt) {
  const auto op = exact(odd_count{});
  scanner<int, decltype(op)> stream(op);
  stream.add(std::vector{3, 4, 5});
  EXPECT_EQ(stream.total(), 2);
}

TEST(Lift, MembersThatAreNotStaticAreLeftAlone) {
  struct with_functions {
    int by = 100;
    [[nodiscard]] int lift(int x) const { return x + by; }
    [[nodiscard]] int lower(int x) const { return x - by; }
    int operator()(int a, int b) const { return a + b; }
  };
  struct with_data {
    std::negate<> lift, lower;
    int operator()(int a, int b) const { return a + b; }
  };
  EXPECT_EQ(reduce(std::vector{3, 4, 5}, with_functions{}), 12);
  EXPECT_EQ(reduce(std::vector{3, 4, 5}, with_data{}), 12);
}

}  // namespace
}  // namespace upsweep::test
