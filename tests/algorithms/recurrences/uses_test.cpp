// What is built on the recurrence: polynomials, solves, higher orders, and the operators.
#include <array>
#include <complex>
#include <span>
#include <stdexcept>

#include <upsweep/algorithms/bidiagonal.hpp>
#include <upsweep/algorithms/higher_order.hpp>
#include <upsweep/algorithms/polynomial.hpp>
#include <upsweep/operators/affine.hpp>
#include <upsweep/operators/small_matrix.hpp>
#include <upsweep/scan/scan.hpp>

#include "algorithms/recurrences/reference.hpp"

namespace upsweep::test {
namespace {

TEST(Polynomial, TakesTheHighestPowerFirst) {
  EXPECT_EQ(polyval(std::array{2, -3, 1}, 0.25), 0.375);
  EXPECT_EQ(polyval(std::array{1, 0, 0}, 1 << 20), std::int64_t{1} << 40);
  EXPECT_EQ(polyval(std::array{1.0, 0.0, 1.0}, std::complex(0.0, 2.0)), -3.0);
  EXPECT_EQ(polyval(std::vector<double>(), 2), 0);
  std::vector<double> y(3);
  horner_scan(std::array{1, -3, 2}, 2, y);  // (t - 2)(t - 1)
  EXPECT_EQ(y, (std::vector<double>{1, -1, 0}));
}

TEST(Polynomial, DecodesMixedRadices) {
  EXPECT_EQ(decode(std::array{1, 2, 3, 4}, std::array{7, 24, 60, 60}), 93784);
  EXPECT_EQ(decode(std::array{1, -1, 1}, -2), 7);
  EXPECT_EQ(decode(std::array{1.0, 30.5}, std::array{0, 60}), 90.5);
  EXPECT_THROW((void)decode(std::array{1, 2}, std::array{7, 24, 60}), std::invalid_argument);
  const auto digits = random_values<std::uint8_t>(200'001, 1);
  std::uint64_t hash = 0;
  for (const std::uint8_t digit : digits) hash = hash * 1'000'003 + digit;
  for (const int count : {1, 3}) EXPECT_EQ(decode(threads(count), digits, 1'000'003U), hash);
}

TEST(Polynomial, IsTheLastPartialValue) {
  for (const std::size_t n : {384, 1'025, 8'192, 8'193}) {
    for (const auto& c : hard_recurrences<double>(n)) {
      const double expected = ordered_recurrence(c.a, c.b, 0.0).back();
      const double value = c.constant() ? polyval(c.b, c.a[0]) : decode(c.b, c.a);
      EXPECT_TRUE(same_bits(std::array{value}, std::array{expected})) << c.name << ", " << n;
    }
  }
  const auto c = random_values<double>(300'000, 2);
  const double expected = ordered_recurrence(std::vector(c.size(), 0.99999), c, 0.0).back();
  for (const int count : {1, 3}) EXPECT_EQ(polyval(threads(count), c, 0.99999), expected);
}

TEST(Polynomial, HugePowersOfLeadingZerosVanish) {
  std::vector<double> c(70'000);
  c[c.size() - 3] = 1;
  c.back() = 5;
  for (const double x : {1.001, -7.0, 1e100}) EXPECT_EQ(polyval(c, x), x * x + 5);
}

TEST(Polynomial, EachOfManyPointsHasTheBitsItWouldGetAlone) {
  std::vector<float> points = random_values<float>(331, 3, -1.05, 1.05);
  std::ranges::copy(std::array{0.F, 1.F, -1.F, 1e-20F, 1e20F, 1.0001F, NAN}, points.begin());
  for (const std::size_t length : {0, 1, 7, 129, 1'024, 1'025, 1'280, 4'300}) {
    const auto c = random_values<float>(length, 4);
    std::vector<float> expected;
    expected.reserve(points.size());
    for (const float x : points) {
      expected.push_back(length > 0 ? ordered_recurrence(std::vector(length, x), c, 0.F).back()
                                    : 0);
    }
    for_each_isa([&] {
      for (const std::size_t count : {9, 331}) {
        std::vector<float> values(points.data(), points.data() + count);
        polyval(c, values, values);
        EXPECT_TRUE(same_bits(values, std::span(expected).first(count))) << length;
      }
    });
  }
  std::vector<float> few(3);
  EXPECT_THROW(polyval(few, points, few), std::invalid_argument);
  EXPECT_THROW(polyval(points, few, std::span(points).last(3)), std::invalid_argument);
  std::vector<int> whole{-2, 0, 3};
  polyval(std::array{1, 0, -1}, whole, whole);
  EXPECT_EQ(whole, (std::vector{3, -1, 8}));
}

TEST(Bidiagonal, AgreesWithSubstitution) {
  for (const std::size_t n : {0, 1, 2, 300, 150'000}) {
    auto diagonal = random_values<double>(n, 5, 1, 2);
    auto below = random_values<double>(n > 0 ? n - 1 : 0, 6, -1.4, -1);
    const auto b = random_values<double>(n, 7);
    std::vector<double> x(n);
    solve_lower_bidiagonal(threads(1), diagonal, below, b, x);
    EXPECT_TRUE(as_accurate(x, substituted<double>(diagonal, below, b),
                            substituted<long double>(diagonal, below, b)));
    std::ranges::reverse(diagonal);
    std::ranges::reverse(below);
    std::ranges::reverse(x);
    for_each_isa([&] {
      std::vector<double> upper(b.rbegin(), b.rend());
      solve_upper_bidiagonal(diagonal, below, upper, upper);
      EXPECT_TRUE(same_bits(upper, x));
    });
  }
}

template <class T>
void check_solves_against_the_order() {
  for (const auto& c : hard_recurrences<T>(5'000)) {
    for (const double height : {1.0, 0x1p20}) {
      SCOPED_TRACE(c.name);
      const std::vector<T> diagonal = random_values<T>(c.b.size(), 12, height, 2 * height);
      std::vector<T> below(c.b.size() - 1);
      std::vector<T> expected(c.b.size());
      order::recurrence::accumulator<T> reference;
      for (std::size_t i = 0; i < expected.size(); ++i) {
        const T off = i > 0 ? below[i - 1] = -c.a[i] * diagonal[i] : 0;
        expected[i] =
            reference.push(order::recurrence::bidiagonal_row<T>{diagonal[i], off, c.b[i]});
      }
      const std::vector<T> loop = substituted<T>(diagonal, below, c.b);
      EXPECT_TRUE(invents_nothing(expected, loop));
      EXPECT_EQ(std::isfinite(expected.back()), std::isfinite(loop.back()));
      for_each_isa([&] {
        std::vector<T> x(c.b.size());
        solve_lower_bidiagonal(diagonal, below, c.b, x);
        EXPECT_TRUE(same_bits(x, expected));
      });
    }
  }
}

TEST(Bidiagonal, HasTheBitsOfTheOrder) {
  check_solves_against_the_order<float>();
  check_solves_against_the_order<double>();
}

TEST(Bidiagonal, DividingFirstInventsNothing) {
  constexpr std::size_t n = 5'000;
  std::vector<double> x = patched(std::vector(n, -4.0), 0, 1, 3.0);  // 3 x[i] = 7 x[i-1] - 4
  solve_lower_bidiagonal(std::vector(n, 3.0), std::vector(n - 1, -7.0), x, x);
  EXPECT_EQ(x.back(), 1);

  x = {0, 1e-300, 1e300, 0};  // quotients that overflow, then underflow
  solve_lower_bidiagonal(std::array{1.0, 1e-300, 1.0, 1.0}, std::array{1e300, 0.0, 0.0}, x, x);
  EXPECT_EQ(x, (std::vector{0.0, 1.0, 1e300, 0.0}));
  x = {0x1p900, 0};
  solve_lower_bidiagonal(std::array{1.0, 0x1p600}, std::array{-0x1p-600}, x, x);
  EXPECT_EQ(x[1], 0x1p-300);

  constexpr std::size_t at = 2'047;  // the same at the end of a run, where a state is regrouped
  x = patched(std::vector(n, 0.0), 0, 1, 0x1p900);
  solve_lower_bidiagonal(patched(std::vector(n, 1.0), at, at + 1, 0x1p100),
                         patched(std::vector(n - 1, -1.0), at - 1, at, -0x1p-1000), x, x);
  EXPECT_EQ(x.back(), 0x1p-200);
}

TEST(Bidiagonal, NamesTheFirstOfManySingularRows) {
  constexpr std::size_t n = 400'000;
  const auto diagonal = patched(std::vector(n, 1.0), 70'001, n, 0.0);
  std::vector<double> x(n, 2);
  try {
    solve_lower_bidiagonal(diagonal, std::vector(n - 1, 1.0), x, x);
    ADD_FAILURE() << "nothing was thrown";
  } catch (const std::invalid_argument& error) {
    EXPECT_TRUE(std::string(error.what()).ends_with("row 70001")) << error.what();
  }
}

TEST(Bidiagonal, NamesASingularRowAndWritesNothing) {
  const std::vector<double> diagonal{1, 0, 1, 1};
  std::vector<double> x(4, 2);
  try {
    solve_upper_bidiagonal(diagonal, std::vector(3, 1.0), x, x);
    ADD_FAILURE() << "nothing was thrown";
  } catch (const std::invalid_argument& error) {
    EXPECT_TRUE(std::string(error.what()).ends_with("row 1")) << error.what();
  }
  EXPECT_THROW(solve_lower_bidiagonal(x, diagonal, x, x), std::invalid_argument);
  EXPECT_THROW(solve_lower_bidiagonal(x, std::span(x).first(3), x, x), std::invalid_argument);
  EXPECT_EQ(x, std::vector<double>(4, 2));
}

template <class T>
void check_filter(const std::vector<T>& a, const std::vector<T>& b, const std::vector<T>& initial) {
  SCOPED_TRACE(testing::PrintToString(a));
  std::vector<T> y(b.size());
  higher_order_recurrence(threads(1), a, b, y, initial);
  const std::vector<T> loop = filtered<T>(a, b, initial);
  EXPECT_TRUE(invents_nothing(y, loop));
  EXPECT_TRUE(as_accurate(y, loop, filtered<long double>(a, b, initial)));
  EXPECT_EQ(std::isfinite(y.back()), std::isfinite(loop.back()));
  for_each_isa([&] {
    for (const std::size_t n : {std::size_t{0}, std::size_t{272}, std::size_t{273}, b.size()}) {
      std::vector<T> part(b.data(), b.data() + n);
      higher_order_recurrence(a, part, part, initial);
      EXPECT_TRUE(same_bits(part, std::span(y).first(n)));
    }
  });
}

TEST(HigherOrder, AgreesWithTheLoopAndRepeatsItsBits) {
  constexpr std::size_t n = 80'000;
  const auto noise = random_values<double>(n, 8);
  const std::vector<double> zeros(n);
  check_filter<float>({1.8F, -0.9F}, random_values<float>(n, 9), {1, -1});
  check_filter<double>({1.99, -0.990025}, noise, {0, 0});  // a double pole at 0.995
  check_filter<double>({0.5, -0.3, 0.2, 0.1, 0.45}, noise, {1, 2, 3, 4, 5});
  check_filter<double>({}, noise, {});
  check_filter<double>({0.01, 0.001}, zeros, {1e250, 1e250});
  check_filter<double>({0.004, 0}, zeros, {1e308, 0});
  check_filter<double>({0.5, 0.25}, patched(noise, 9'000, 9'001, HUGE_VAL), {0, 0});
  check_filter<double>({1, 1}, patched(zeros, n - 50, n - 49, 1.0), {0, 0});  // Fibonacci
  check_filter<double>({3, -1}, std::vector(n, -1.0), {1, 1});  // an unstable fixed point
  std::vector<double> y(2);
  EXPECT_THROW(higher_order_recurrence({1, 1}, y, y, {1}), std::invalid_argument);
}

// Its responses swell a million times, and pass close to zero together once in each period.
TEST(HigherOrder, ABankOfHarmonicResonatorsIsAsAccurateAsTheLoop) {
  constexpr double radius = 0.99;
  std::vector<double> poles{1};
  for (const double angle : {0.1, 0.2, 0.3, 0.4}) {
    poles.resize(poles.size() + 2);
    for (std::size_t i = poles.size() - 1; i > 0; --i) {
      poles[i] -= 2 * radius * std::cos(angle) * poles[i - 1];
      if (i > 1) poles[i] += radius * radius * poles[i - 2];
    }
  }
  std::vector<double> a;
  for (std::size_t i = 1; i < poles.size(); ++i) a.push_back(-poles[i]);
  check_filter(a, random_values<double>(30'000, 11, 0, 1), std::vector<double>(a.size()));
}

TEST(Operators, MatricesGiveHigherOrders) {
  using step = affine<small_matrix<std::uint64_t, 2>, small_vector<std::uint64_t, 2>>;
  random_bits random(10);
  std::vector<step> steps(5'000);
  for (step& next : steps) next = {{random(), random() | 1, 1, 0}, {random(), 0}};
  std::vector<step> prefixes(steps.size());
  upsweep::inclusive_scan(steps, prefixes, exact(compose{}));
  std::uint64_t last = 5;
  std::uint64_t before = 3;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    before =
        std::exchange(last, steps[i].a(0, 0) * last + steps[i].a(0, 1) * before + steps[i].b(0));
    ASSERT_EQ(prefixes[i]({5, 3})(0), last);
  }
}

TEST(Operators, HornerJoinsDigitsInAnyGrouping) {
  using digits = horner_pair<int>;
  constexpr horner join;
  EXPECT_EQ(join(join(digits{1, 7}, {2, 24}), join(digits{3, 60}, {4, 60})),
            (digits{93784, 604800}));
  EXPECT_EQ(join(digits{1, 7}, join(digits{2, 24}, join(digits{3, 60}, {4, 60}))).value, 93784);
  EXPECT_EQ(join(traits_of<horner, digits>::identity(), {4, 60}), (digits{4, 60}));
  EXPECT_EQ(compose{}(affine<int>{2, 3}, traits_of<compose, affine<int>>::identity())(5), 13);
  static_assert(exact_on<horner, digits> && !exact_on<horner, horner_pair<float>>);
}

}  // namespace
}  // namespace upsweep::test
