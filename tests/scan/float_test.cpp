// Built-in operators that round: the same bits by every route, and their accuracy.
#include <cfenv>
#include <deque>
#include <numeric>
#include <span>

#include <upsweep/scan/scan.hpp>

#include "scan/reference.hpp"
#include "support/support.hpp"

namespace upsweep::test {
namespace {

template <class T, class Op>
void expect_same_bits_by_every_route(const std::vector<T>& x, Op op) {
  const T init = x[5];
  const auto expected = in_order(x, op);
  const auto after_init = shifted(in_order(x, op, std::optional(init)), init);
  const std::vector<T> backwards(x.rbegin(), x.rend());
  for_each_isa([&] {
    for (const int count : {1, 3}) {
      std::vector<T> y(x.size());
      upsweep::inclusive_scan(threads(count), x, y, op);
      EXPECT_TRUE(same_bits(y, expected));
      y = x;
      upsweep::exclusive_scan(threads(count), y, y, init, op);
      EXPECT_TRUE(same_bits(y, after_init));
    }
    std::vector<T> y(x.size());
    upsweep::inclusive_scan(reversed(backwards), reversed(y), op);
    std::ranges::reverse(y);
    EXPECT_TRUE(same_bits(y, expected));
    EXPECT_TRUE(same_bits(std::vector{reduce(x, op)}, std::vector{expected.back()}));

    scanner<T, Op> stream;
    random_bits random(1);
    for (std::size_t at = 0, turn = 0; at < x.size(); at = stream.size(), ++turn) {
      const std::size_t count = std::min(x.size() - at, random.below(1U << random.below(19)));
      const auto chunk = std::span(x).subspan(at, count);
      if (turn % 5 == 4) {
        stream.add(chunk);
        continue;
      }
      const auto out = std::span(y).first(count);
      stream.inclusive(chunk, out);
      ASSERT_TRUE(same_bits(out, std::span(expected).subspan(at, count))) << "from " << at;
    }
  });
}

constexpr std::size_t past_a_group = order::group_size + 3 * order::tile_size + 21;

TEST(SameBits, Sums) {
  expect_same_bits_by_every_route(random_values<float>(long_enough, 1), plus{});
  expect_same_bits_by_every_route(random_values<double>(long_enough, 2), plus{});
}

TEST(SameBits, Products) {
  expect_same_bits_by_every_route(random_values<float>(past_a_group, 3, 0.99, 1.01), multiplies{});
  // Wanders through subnormals, zero and infinity, and back, by moderate and by extreme steps.
  auto x = random_values<double>(past_a_group, 4, 0.9, 1.1);
  for (std::size_t i = 0; i < x.size(); ++i) {
    x[i] *= (i + 2000) / 4000 % 2 == 0 ? -2 : 0.5;
    if (i % 1001 == 0) x[i] *= i % 2 == 0 ? 1e200 : 1e-200;
  }
  x[x.size() - 300] = 0;
  x[x.size() - 100] = INFINITY;
  expect_same_bits_by_every_route(x, multiplies{});
}

// No block of these can be multiplied as it is, and each run of them undoes the one before.
template <class T>
std::vector<T> extreme_factors(std::size_t n) {
  constexpr int most = std::numeric_limits<T>::max_exponent - 1;
  random_bits random(6);
  std::vector<T> x(n);
  for (std::size_t i = 0, run = 1; i + 2 * run <= n; i += 2 * run, run = 1 + random.below(40)) {
    const int size = (most >> random.below(5)) * (random.below(2) == 0 ? 1 : -1);
    for (std::size_t k = i; k < i + run; ++k) {
      x[k] = std::ldexp(1 + static_cast<T>(random.below(999)) / 1000, size);
      x[k + run] = -1 / x[k];
    }
  }
  return x;
}

TEST(SameBits, ProductsOfExtremeFactors) {
  expect_same_bits_by_every_route(extreme_factors<double>(past_a_group), multiplies{});
  expect_same_bits_by_every_route(extreme_factors<float>(3 * order::tile_size), multiplies{});
}

TEST(SameBits, LongDoubleProductsThatStayWholeNearOne) {
  for (const int root : {1, 8}) {  // the second are on both sides of that bound
    auto x = extreme_factors<long double>(2 * order::tile_size);
    for (long double& factor : x) factor = std::pow(std::fabs(factor), 1.0L / root);
    order::accumulator<order::nested<order::product_algebra<long double>>> always_split;
    order::accumulator<order::product<long double>> ours;
    for (const long double factor : x) ASSERT_EQ(ours.push(factor), always_split.push(factor));

    using complex = std::complex<long double>;
    struct splitting : order::product_algebra<complex> {
      static partial_type combine(const partial_type& a, const partial_type& b) {
        return tidy(product_algebra::combine(a, b));
      }
    };
    order::accumulator<order::tiled<splitting>> complex_split;
    order::accumulator<order::product<complex>> complex_ours;
    for (const long double factor : x) {
      const complex turned = factor * complex(0.6L, 0.8L);
      ASSERT_EQ(complex_ours.push(turned), complex_split.push(turned));
    }
  }
}

// The first group ends in zero or infinity, and the second alone would reach the other.
TEST(SameBits, ProductsAfterASpecialGroup) {
  for (const double special : {0.0, double{INFINITY}}) {
    std::vector<double> x(past_a_group, special == 0 ? 0x1p30 : 0x1p-30);
    x[9] = special;
    const auto expected = plain_loop<double>(x, multiplies{});
    for_each_isa([&] {
      std::vector<double> y(x.size());
      upsweep::inclusive_scan(x, y, multiplies{});
      EXPECT_TRUE(same_bits(y, expected));
    });
  }
}

TEST(SameBits, LogSumExp) {
  auto x = random_values<double>(past_a_group, 5, -30, 3);
  for (std::size_t i = 0; i < x.size(); ++i) {  // runs in which the peak keeps rising
    if (i / 3000 % 4 == 3) x[i] += 1e-4 * static_cast<double>(i);
  }
  std::fill_n(x.begin(), 40, -INFINITY);
  std::fill_n(x.begin() + 2 * order::tile_size - 5, 300, -INFINITY);
  x[x.size() - 900] = INFINITY;
  x[x.size() - 400] = NAN;
  expect_same_bits_by_every_route(x, log_sum_exp{});
}

TEST(SameBits, ComplexSumsAreSumsOfTheParts) {
  const auto re = random_values<float>(past_a_group, 6);
  const auto im = random_values<float>(past_a_group, 7);
  std::vector<std::complex<float>> z(re.size());
  for (std::size_t i = 0; i < z.size(); ++i) z[i] = {re[i], im[i]};
  upsweep::inclusive_scan(z, z);
  const auto re_sums = in_order(re, plus{});
  const auto im_sums = in_order(im, plus{});
  for (std::size_t i = 0; i < z.size(); ++i) ASSERT_EQ(z[i], std::complex(re_sums[i], im_sums[i]));
}

TEST(SameBits, OneToEightThreadsAtAnyAlignmentPastTheCache) {
  const auto x = random_values<float>((4 << 20) + 4500, 8);
  const auto expected = in_order(x, plus{});
  const auto exclusive = shifted(expected, -0.0F);
  const std::vector<float> backwards(x.rbegin(), x.rend());
  std::vector<float> room(x.size() + 64);
  std::size_t turn = 0;
  for_each_isa([&] {
    for (int run = 0; run < 3; ++run, ++turn) {
      const threads limit(static_cast<int>(turn % 8) + 1);
      const auto y = std::span(room).subspan(turn * 3, x.size());
      upsweep::inclusive_scan(limit, x, y);
      EXPECT_TRUE(same_bits(y, expected));
      upsweep::exclusive_scan(limit, x, y, -0.0F);
      EXPECT_TRUE(same_bits(y, exclusive));
      if (run > 0) continue;
      upsweep::inclusive_scan(limit, reversed(backwards), reversed(y));
      std::ranges::reverse(y);
      EXPECT_TRUE(same_bits(y, expected));
    }
  });
}

TEST(SameBits, APrefixAloneAtAnyAlignment) {
  const auto x = random_values<float>(past_a_group, 9);
  const auto expected = in_order(x, plus{});
  auto lengths = edge_lengths();
  for (std::size_t n = 3; n < 50; ++n) lengths.push_back(n);
  for_each_isa([&] {
    for (const std::size_t n : lengths) {
      std::vector<float> room(n + 16);
      const auto y = std::span(room).subspan(n % 13, n);
      std::copy_n(x.begin(), n, y.begin());
      upsweep::inclusive_scan(y, y);
      EXPECT_TRUE(same_bits(y, std::span(expected).first(n)));
    }
  });
}

TEST(SameBits, AnyContainerOrView) {
  const auto x = random_values<float>(past_a_group, 10);
  std::deque<float> queue(x.begin(), x.end());
  upsweep::inclusive_scan(queue, queue, std::plus<>());
  EXPECT_TRUE(same_bits(std::vector<float>(queue.begin(), queue.end()), in_order(x, plus{})));

  std::vector<double> squares;
  squares.reserve(x.size());
  const auto square = [](float value) { return double{value} * value; };
  for (const float value : x) squares.push_back(square(value));
  std::vector<double> y(x.size());
  upsweep::inclusive_scan(transformed(x, square), y);
  EXPECT_TRUE(same_bits(y, in_order(squares, plus{})));

  for_each_isa([&] {
    upsweep::inclusive_scan(x, y);
    EXPECT_TRUE(same_bits(y, in_order(std::vector<double>(x.begin(), x.end()), plus{})));
  });
}

TEST(SameBits, UnderAnotherRoundingMode) {
  const auto x = random_values<float>(long_enough, 11);
  std::vector<float> y(x.size());
  std::fesetround(FE_UPWARD);
  upsweep::inclusive_scan(threads(4), x, y);
  const float product = reduce(std::vector{1.1F, 1.3F, 1.7F}, multiplies{});
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(product, 0x1.372b02p+1F);
  EXPECT_TRUE(same_bits(y, in_order(x, plus{})));
}

/// The largest error of the scan of non-negative `x`, relative to a compensated sum in double.
template <class T>
double worst_error(const std::vector<T>& x) {
  std::vector<T> y(x.size());
  upsweep::inclusive_scan(x, y);
  double sum = 0;
  double lost = 0;
  double worst = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double next = sum + x[i];
    lost += sum >= x[i] ? x[i] - (next - sum) : sum - (next - x[i]);
    sum = next;
    if (const double error = std::fabs(y[i] - sum - lost); !(error <= worst * sum))
      worst = error / sum;
  }
  return worst;
}

TEST(FloatSum, KeepsGrowing) {
  std::vector<float> x(1 << 25, 1);
  upsweep::inclusive_scan(x, x);
  EXPECT_EQ(x.back(), 33554432);
}

TEST(FloatSum, StaysAccurate) {
  EXPECT_LE(worst_error(std::vector<float>(5'000'000, 0.0005F)), 5e-6);
  EXPECT_LE(worst_error(std::vector<double>(5'000'000, 0.0005)), 1e-14);
}

TEST(SlowFloatSum, StaysAccurate) {
  EXPECT_LE(worst_error(std::vector<float>(1 << 26, 0.1F)), 5e-6);
  EXPECT_LE(worst_error(std::vector<double>(1 << 26, 0.1)), 1e-14);
  EXPECT_LE(worst_error(random_values<float>(1 << 26, 12, 0, 1)), 5e-6);
  EXPECT_LE(worst_error(random_values<double>(1 << 26, 13, 0, 1)), 1e-14);
}

TEST(FloatSum, NeverDecreasesAndIgnoresZeros) {
  random_bits random(14);
  std::vector<float> x(4 * long_enough);
  for (std::size_t i = 0; i < x.size(); ++i) {
    const bool zero = random.below(4) == 0 || i % (2 * order::group_size) == 0;
    x[i] = zero ? 0 : std::ldexp(static_cast<float>(random.unit()), -int(random.below(30)));
  }
  std::vector<float> y(x.size());
  upsweep::inclusive_scan(x, y);
  std::size_t wrong = 0;
  for (std::size_t i = 1; i < x.size(); ++i)
    wrong += x[i] == 0 ? y[i] != y[i - 1] : y[i] < y[i - 1];
  EXPECT_EQ(wrong, 0U);
}

template <class Op>
void expect_scan(std::vector<float> x, Op op, const std::vector<float>& expected) {
  for_each_isa([&] {
    std::vector<float> y(x.size());
    upsweep::inclusive_scan(x, y, op);
    EXPECT_TRUE(same_bits(y, expected));
  });
}

TEST(Specials, SpreadThroughSumsAsInALoop) {
  constexpr float inf = INFINITY;
  expect_scan({inf, 10}, plus{}, {inf, inf});
  expect_scan({1, inf, -inf, 1}, plus{}, {1, inf, NAN, NAN});
  expect_scan({-0.0F}, plus{}, {-0.0F});
  const std::vector<float> zeros(long_enough, -0.0F);
  expect_scan(zeros, plus{}, zeros);
  std::vector<float> x(long_enough, 1);
  x[77] = inf;
  x[long_enough - 50] = -inf;
  expect_scan(x, plus{}, plain_loop<float>(x, plus{}));
}

TEST(Specials, LogSumExp) {
  constexpr float inf = INFINITY;
  expect_scan({2, -inf, -inf}, log_sum_exp{}, {2, 2, 2});
  expect_scan({-inf, -inf}, log_sum_exp{}, {-inf, -inf});
  expect_scan({1, inf, inf, 0, NAN, inf}, log_sum_exp{}, {1, inf, inf, inf, NAN, NAN});
  expect_scan({NAN, 1}, log_sum_exp{}, {NAN, NAN});
}

TEST(Specials, ProductsInventNone) {
  std::vector<float> x(1001);
  std::iota(x.begin(), x.end(), 0.0F);
  expect_scan(x, multiplies{}, std::vector<float>(x.size(), 0));

  // Every prefix is ordinary, but the second pair of each four overflows or underflows alone.
  const double swings[] = {0x1p-900, 1, 0x1p900, 0x1p900, 1, 1, 0x1p-900, 0x1p-900, 0x1p900};
  std::vector<double> wide(past_a_group);
  for (std::size_t i = 0; i < wide.size(); ++i) wide[i] = swings[i % 9];
  const auto expected = plain_loop<double>(wide, multiplies{});
  std::vector<std::complex<double>> turning(wide.begin(), wide.end());
  for (auto& z : turning) z *= std::complex<double>(0, 1);
  const auto turned = plain_loop<std::complex<double>>(turning, multiplies{});
  upsweep::inclusive_scan(wide, wide, std::multiplies<>());
  EXPECT_TRUE(same_bits(wide, expected));
  upsweep::inclusive_scan(turning, turning, multiplies{});
  EXPECT_TRUE(turning == turned);
}

}  // namespace
}  // namespace upsweep::test
