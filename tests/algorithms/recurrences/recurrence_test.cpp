#include <upsweep/algorithms/recurrence.hpp>

#include <array>
#include <complex>
#include <deque>
#include <span>
#include <stdexcept>

#include <upsweep/algorithms/recurrence_axis.hpp>

#include "algorithms/recurrences/reference.hpp"

namespace upsweep::test {
namespace {

template <class T>
class Recurrence : public testing::Test {};
using RecurrenceTypes = testing::Types<float, double>;
TYPED_TEST_SUITE(Recurrence, RecurrenceTypes);

template <class T>
std::vector<T> solved(const recurrence_case<T>& c, threads limit = {}) {
  std::vector<T> y(c.b.size());
  linear_recurrence(limit, c.a, c.b, y, c.initial);
  return y;
}

TEST(RecurrenceCalls, HalvesAndAdds) {
  std::vector<double> y(4);
  linear_recurrence(0.5, std::array{1, 0, 0, 1}, y);
  EXPECT_EQ(y, (std::vector{1.0, 0.5, 0.25, 1.125}));
}

TYPED_TEST(Recurrence, HardInputsGiveWhatTheLoopGives) {
  using T = TypeParam;
  for (const std::size_t n : {1'700, 20'000}) {
    for (const auto& c : hard_recurrences<T>(n)) {
      SCOPED_TRACE(c.name);
      const std::vector<T> y = solved(c);
      const std::vector<T> loop = plain_recurrence<T>(c.a, c.b, c.initial);
      EXPECT_TRUE(invents_nothing(y, loop));
      EXPECT_TRUE(as_accurate(y, loop, plain_recurrence<long double>(c.a, c.b, c.initial)));
      const auto special = std::ranges::find_if(loop, [](T v) { return !std::isfinite(v); });
      const std::size_t from = special - loop.begin();
      EXPECT_TRUE(same_bits(std::span(y).subspan(from), std::span(loop).subspan(from)));
    }
  }
}

// b = 1 - a is exact, so the loop stays at 1, while the regrouped terms grow and cancel.
TYPED_TEST(Recurrence, AnUnstableFixedPointHolds) {
  using T = TypeParam;
  constexpr std::size_t n = 100'000;
  const std::vector<T> decaying = random_values<T>(n, 4, 0.5, 1);
  for (const std::vector<T>& a :
       {std::vector<T>(n, 2), std::vector<T>(n, T(1.01)), std::vector<T>(n, T(1.0002)),
        random_values<T>(n, 5, 0.5, 1.6), patched(decaying, 70'001, n, T(1.25))}) {
    std::vector<T> y(n);
    std::ranges::transform(a, y.begin(), [](T value) { return 1 - value; });
    linear_recurrence(a, y, y, 1);
    EXPECT_TRUE(same_bits(y, std::vector<T>(n, 1))) << a.back();
  }
}

TYPED_TEST(Recurrence, TheHeadHasTheLoopsBits) {
  for (const auto& c : hard_recurrences<TypeParam>(2'000)) {
    const std::vector<TypeParam> y = solved(c);
    const std::vector<TypeParam> loop = plain_recurrence<TypeParam>(c.a, c.b, c.initial);
    EXPECT_TRUE(same_bits(std::span(y).first(1'024), std::span(loop).first(1'024))) << c.name;
  }
}

TYPED_TEST(Recurrence, DecayAndPlainGrowthStayParallel) {
  using T = TypeParam;
  const auto hands_over = [](double low, double high, double size) {
    order::recurrence::accumulator<T> running(1);
    random_bits random(6);
    for (int i = 0; i < 50'000; ++i) {
      running.push(T(low + (high - low) * random.unit()), T(size * random.unit()));
    }
    return running.handed_over();
  };
  for (const double a : {0.0, 1e-30, 0.01, 0.5, -0.99, 0.999999, 1.0, 1.001}) {
    EXPECT_FALSE(hands_over(a, a, 1)) << a;
    EXPECT_FALSE(hands_over(a, a, 0)) << a;
  }
  EXPECT_FALSE(hands_over(-1.2, 1.2, 1));
  EXPECT_TRUE(hands_over(2, 2, 1));
}

TYPED_TEST(Recurrence, EveryPathHasTheBitsOfTheOrder) {
  using T = TypeParam;
  for (const std::size_t n : {1'300, 9'000, 17'000}) {
    for (const auto& c : hard_recurrences<T>(n)) {
      SCOPED_TRACE(c.name);
      const std::vector<T> expected = ordered_recurrence(c.a, c.b, c.initial);
      for_each_isa([&] {
        EXPECT_TRUE(same_bits(solved(c), expected));
        std::vector<T> y = c.b;
        if (c.constant()) {
          linear_recurrence(c.a[0], y, y, c.initial);
        } else {
          linear_recurrence(c.a, y, y, c.initial);
        }
        EXPECT_TRUE(same_bits(y, expected));
      });
      std::vector<T> y(c.a.rbegin(), c.a.rend());
      const std::vector<T> b(c.b.rbegin(), c.b.rend());
      linear_recurrence(reversed(y), reversed(b), reversed(y), c.initial);
      std::ranges::reverse(y);
      EXPECT_TRUE(same_bits(y, expected));
    }
  }
}

TYPED_TEST(Recurrence, LengthAndAlignmentChangeNoBit) {
  using T = TypeParam;
  const std::vector<T> a = random_values<T>(16'600, 7, 0.99, 1);
  const std::vector<T> b = random_values<T>(16'600, 8);
  const std::vector<T> expected = ordered_recurrence(a, b, T(3));
  for (const std::size_t middle : {1, 128, 1024, 1152, 1920, 4096, 4224, 8192, 16'512}) {
    for (const std::size_t n : {middle - 1, middle, middle + 1}) {
      std::vector<T> room(n + 4, 42);
      const std::span y = std::span(room).subspan(n % 3 + 1, n);
      linear_recurrence(std::vector<T>(a.data(), a.data() + n), std::span(b).first(n), y, 3);
      EXPECT_TRUE(same_bits(y, std::span(expected).first(n)));
      EXPECT_EQ(std::ranges::count(room, 42), 4);
    }
  }
}

TYPED_TEST(Recurrence, TheLastFewElementsMayHandOver) {
  using T = TypeParam;
  for (const std::size_t n : {1'100, 2'170}) {
    const recurrence_case<T> c{"", patched(std::vector(n, T(0.9999)), n - 40, n - 30, T(2)),
                               random_values<T>(n, 21), 1};
    const std::vector<T> expected = ordered_recurrence(c.a, c.b, c.initial);
    for_each_isa([&] { EXPECT_TRUE(same_bits(solved(c), expected)); });
  }
}

TYPED_TEST(Recurrence, ThreadsChangeNoBit) {
  using T = TypeParam;
  constexpr std::size_t n = 2 * order::group_size + 5'000;
  const std::vector<T> slow = random_values<T>(n, 9, 0.99999, 1);
  for (const std::vector<T>& a : {slow, patched(slow, 400'100, 400'110, T(2))}) {
    const recurrence_case<T> c{"", a, random_values<T>(n, 10), 1};
    const std::vector<T> expected = ordered_recurrence(c.a, c.b, c.initial);
    for (const int count : {1, 2, 3, 8})
      EXPECT_TRUE(same_bits(solved(c, threads(count)), expected));
    std::vector<T> y = c.b;
    linear_recurrence(c.a, y, y, c.initial);
    EXPECT_TRUE(same_bits(y, expected));
  }
}

TEST(RecurrenceCalls, OutputsThatBypassTheCacheHaveTheSameBits) {
  constexpr std::size_t n = (std::size_t{16} << 20) / sizeof(double) + 4'500;
  std::vector<double> b = random_values<double>(n, 11);
  const std::vector<double> expected = ordered_recurrence(std::vector(n, 0.999), b, 0.0);
  std::vector<double> room(n + 2);
  const std::span y = std::span(room).subspan(1, n);
  for_each_isa([&] {
    std::ranges::fill(room, 42);
    linear_recurrence(0.999, b, y);
    EXPECT_TRUE(same_bits(y, expected));
    EXPECT_EQ(std::ranges::count(room, 42), 2);
  });
  std::ranges::reverse(b);
  linear_recurrence(0.999, reversed(b), reversed(y));
  std::ranges::reverse(y);
  EXPECT_TRUE(same_bits(y, expected));
}

TEST(RecurrenceCalls, AnyRangeHasTheSameBits) {
  for (const auto& c : hard_recurrences<float>(5'000)) {
    std::deque<float> y(c.b.begin(), c.b.end());
    linear_recurrence(transformed(c.a, [](float a) { return a; }), y, y, c.initial);
    EXPECT_TRUE(same_bits(std::vector(y.begin(), y.end()), solved(c))) << c.name;
  }
}

TEST(RecurrenceCalls, IntegersWrap) {
  const auto a = random_values<std::uint32_t>(200'000, 12);
  const auto b = random_values<std::uint32_t>(200'000, 13);
  const auto odd = transformed(a, [](std::uint32_t value) { return value | 1; });
  const auto expected = plain_recurrence<std::uint32_t>(std::vector(odd.begin(), odd.end()), b, 7U);
  for (const int count : {1, 4}) {
    std::vector<std::uint32_t> y = b;
    linear_recurrence(threads(count), odd, y, y, 7);
    EXPECT_EQ(y, expected);
  }
  std::vector<int> y(3);
  linear_recurrence(-2, std::array{1, 0, 1 << 30}, y, 1 << 30);
  EXPECT_EQ(y, (std::vector{-2147483647, -2, 1073741828}));
}

template <class A, class Y>
concept takes_coefficient = requires(A a, Y y) {
  linear_recurrence(a, y, y);
};
static_assert(takes_coefficient<double, std::vector<float>>);
static_assert(!takes_coefficient<double, std::vector<int>>);
static_assert(!takes_coefficient<std::complex<double>, std::vector<double>>);

TEST(RecurrenceCalls, BadArgumentsWriteNothing) {
  std::vector<float> x(6, 1);
  const std::span all(x);
  std::vector<float> y(3, 1);
  EXPECT_THROW(linear_recurrence(0.5, x, y), std::invalid_argument);
  EXPECT_THROW(linear_recurrence(x, y, y), std::invalid_argument);
  EXPECT_THROW(linear_recurrence(0.5, all.first(3), all.subspan(1, 3)), std::invalid_argument);
  EXPECT_THROW(linear_recurrence(all.first(3), y, all.subspan(2, 3)), std::invalid_argument);
  EXPECT_THROW(linear_recurrence(0.5, reversed(x), x), std::invalid_argument);
  const strided grid(x.data(), {2, 3});
  EXPECT_THROW(linear_recurrence(0.5, grid, grid, axis(2)), std::invalid_argument);
  EXPECT_THROW(linear_recurrence(strided(y.data(), {3}), grid, grid, axis(0)),
               std::invalid_argument);
  EXPECT_THROW(linear_recurrence(0.5, grid.flipped(0), grid, axis(0)), std::invalid_argument);
  EXPECT_THROW(linear_recurrence(0.5, grid, grid, axis(1), strided(y.data(), {1, 3})),
               std::invalid_argument);
  EXPECT_THROW(linear_recurrence(0.5, 1, strided(x.data(), {2, 3}, {0, 1}), axis(0)),
               std::invalid_argument);
  EXPECT_EQ(x, std::vector<float>(6, 1));
  EXPECT_EQ(y, std::vector<float>(3, 1));
}

/// Element i of slice j is at i * strides[0] + j * strides[1].
template <class T>
void check_slices(const std::vector<recurrence_case<T>>& cases, std::size_t width,
                  const std::vector<std::ptrdiff_t>& strides, bool backwards) {
  const std::size_t n = cases[0].b.size();
  const auto at = [&](std::size_t i, std::size_t j) {
    return (backwards ? n - 1 - i : i) * strides[0] + j * strides[1];
  };
  std::vector<T> a(n * width);
  std::vector<T> y(n * width);
  std::vector<T> initial(width);
  for (std::size_t j = 0; j < width; ++j) {
    const auto& c = cases[j % cases.size()];
    initial[j] = c.initial;
    for (std::size_t i = 0; i < n; ++i) {
      a[at(i, j)] = c.a[i];
      y[at(i, j)] = c.b[i];
    }
  }
  const auto view = [&](std::vector<T>& values) {
    const strided forwards(values.data(), {n, width}, strides);
    return backwards ? forwards.flipped(0) : forwards;
  };
  linear_recurrence(view(a), view(y), view(y), axis(0), strided(initial.data(), {1, width}));
  std::vector<T> slice(n);
  for (std::size_t j = 0; j < width; ++j) {
    for (std::size_t i = 0; i < n; ++i) slice[i] = y[at(i, j)];
    ASSERT_TRUE(same_bits(slice, solved(cases[j % cases.size()]))) << "slice " << j;
  }
}

TYPED_TEST(Recurrence, ASliceHasTheBitsItWouldGetAlone) {
  const auto cases = hard_recurrences<TypeParam>(4'502);
  for_each_isa([&] { check_slices(cases, 29, {29, 1}, false); });
  check_slices(cases, 29, {29, 1}, true);
  check_slices(cases, 29, {1, 4'502}, true);
  check_slices(cases, 3, {3, 1}, false);
  check_slices(hard_recurrences<TypeParam>(301), 1'100, {1'100, 1}, false);
  check_slices(hard_recurrences<TypeParam>(1'201), 1'100, {1'100, 1}, false);
}

TEST(RecurrenceCalls, CoefficientsRepeatAlongAnyAxis) {
  const std::vector<float> rates = random_values<float>(10, 14, 0.9, 1);
  for (const std::size_t n : {0, 5, 1'700}) {
    const std::vector<float> b = random_values<float>(2 * n * 10, 15);
    std::vector<float> by_channel(b.size());
    std::vector<float> by_number(b.size());
    const strided from(b.data(), {2, n, 10});
    linear_recurrence(strided(rates.data(), {2, n, 10}, {0, 0, 1}), from,
                      strided(by_channel.data(), {2, n, 10}), axis(-2), 2);
    linear_recurrence(0.75, from, strided(by_number.data(), {2, n, 10}), axis(1));
    for (std::size_t slice = 0; slice < 20; ++slice) {
      const auto of = [&](const std::vector<float>& all) {
        std::vector<float> values(n);
        for (std::size_t i = 0; i < n; ++i) values[i] = all[(slice / 10 * n + i) * 10 + slice % 10];
        return values;
      };
      EXPECT_EQ(of(by_channel), ordered_recurrence(std::vector(n, rates[slice % 10]), of(b), 2.F));
      EXPECT_EQ(of(by_number), ordered_recurrence(std::vector(n, 0.75F), of(b), 0.F));
    }
  }
}

TEST(RecurrenceCalls, IntegersWrapAlongAnyAxis) {
  constexpr std::size_t n = 70;
  const auto a = random_values<std::int64_t>(n * n, 16);
  const auto b = random_values<std::int64_t>(n * n, 17);
  const auto initial = random_values<std::int64_t>(n, 18);
  for (const int along : {0, 1}) {
    std::vector<std::int64_t> y = b;
    const strided view(y.data(), {n, n});
    linear_recurrence(strided(a.data(), {n, n}), view, view, axis(along),
                      strided(initial.data(), {along == 0 ? 1 : n, along == 0 ? n : 1}));
    for (std::size_t j = 0; j < n; ++j) {
      std::uint64_t expected = initial[j];
      for (std::size_t i = 0; i < n; ++i) {
        const std::size_t at = along == 0 ? i * n + j : j * n + i;
        expected = a[at] * expected + b[at];
        ASSERT_EQ(y[at], static_cast<std::int64_t>(expected));
      }
    }
  }
}

TEST(RecurrenceCalls, ATermMayRepeatAcrossSlices) {
  constexpr std::size_t n = 1'700;
  const std::vector<double> rates = random_values<double>(9, 19, 0.9, 1);
  const std::vector<double> b = random_values<double>(n, 20);
  std::vector<double> y(n * 9);
  linear_recurrence(strided(rates.data(), {n, 9}, {0, 1}), strided(b.data(), {n, 9}, {1, 0}),
                    strided(y.data(), {n, 9}), axis(0));
  for (std::size_t j = 0; j < 9; ++j) {
    const std::vector<double> expected = ordered_recurrence(std::vector(n, rates[j]), b, 0.0);
    for (std::size_t i = 0; i < n; ++i) ASSERT_EQ(y[i * 9 + j], expected[i]);
  }
}

TEST(RecurrenceCalls, ComplexNumbersTakeThePlainLoop) {
  using T = std::complex<double>;
  constexpr std::size_t n = 300;
  const T a(0.6, 0.79);
  std::vector<T> b(n);
  for (std::size_t i = 0; i < n; ++i) b[i] = {std::sin(i), 0.5};
  const std::vector<T> expected = plain_recurrence<T>(std::vector(n, a), b, T(0, 1));
  std::vector<T> y(n);
  linear_recurrence(a, b, y, {0, 1});
  EXPECT_EQ(y, expected);
  std::vector<T> grid(n * 9);
  linear_recurrence(a, strided(b.data(), {n, 9}, {1, 0}), strided(grid.data(), {n, 9}), axis(0),
                    T(0, 1));
  for (std::size_t i = 0; i < grid.size(); ++i) ASSERT_EQ(grid[i], expected[i / 9]);
}

}  // namespace
}  // namespace upsweep::test
