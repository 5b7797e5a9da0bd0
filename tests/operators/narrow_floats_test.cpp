// float16 and bfloat16, against their definition in double.
#include <bit>
#include <cmath>

#include <upsweep/scan/scan.hpp>

#include "support/caller.hpp"
#include "support/support.hpp"

namespace upsweep::test {
namespace {

template <int Fraction>
constexpr unsigned infinite_bits = 0x7fffU >> Fraction << Fraction;

/// The value of some bits with no sign. Infinity counts as the next power of two.
template <int Fraction>
double value_of(unsigned bits) {
  const int field = static_cast<int>(bits >> Fraction), bias = (1 << (14 - Fraction)) - 1;
  const unsigned mantissa = bits % (1U << Fraction) + (field > 0 ? 1U << Fraction : 0);
  return std::ldexp(mantissa, std::max(field, 1) - bias - Fraction);
}

/// Through the library's vector kernels and the type's own casts, which must agree.
template <class To, class From>
std::vector<To> convert_both_ways(const std::vector<From>& x) {
  std::vector<To> cast(x.size()), y(x.size());
  in_mode(float_mode::flushing, [&] {
    std::ranges::transform(x, cast.begin(), [](From v) { return static_cast<To>(v); });
  });
  for_each_isa([&] {
    if constexpr (std::same_as<To, float>) {
      detail::any_array(x.data()).load(0, x.size(), y.data());
    } else {
      detail::any_array(y.data()).store(0, x.size(), x.data());
    }
    EXPECT_TRUE(same_bytes(y.data(), cast.data(), y.size() * sizeof(To)));
  });
  return cast;
}

template <int Fraction>
void check_widening() {
  std::vector<narrow_float<Fraction>> all(1 << 16);
  for (unsigned bits = 0; bits < all.size(); ++bits) all[bits].bits = bits;
  const auto wide = convert_both_ways<float>(all);
  for (unsigned bits = 0; bits < all.size(); ++bits) {
    const unsigned size = bits & 0x7fff;
    const double special = size == infinite_bits<Fraction> ? INFINITY : NAN;
    const double expected = size < infinite_bits<Fraction> ? value_of<Fraction>(size) : special;
    ASSERT_TRUE(identical<double>(wide[bits], size == bits ? expected : -expected)) << bits;
  }
}

template <int Fraction>
void check_rounding() {
  using T = narrow_float<Fraction>;
  std::vector<float> x{INFINITY, -std::numeric_limits<float>::max()};
  std::vector<unsigned> expected{infinite_bits<Fraction>, infinite_bits<Fraction> | 0x8000};
  for (unsigned bits = 0; bits < infinite_bits<Fraction>; ++bits) {
    const double middle = (value_of<Fraction>(bits) + value_of<Fraction>(bits + 1)) / 2;
    const auto tie = static_cast<float>(middle);
    x.insert(x.end(), {static_cast<float>(value_of<Fraction>(bits)), std::nextafter(tie, 0.0F),
                       -tie, std::nextafter(tie, INFINITY)});
    expected.insert(expected.end(), {bits, bits, (bits + bits % 2) | 0x8000, bits + 1});
    // A float cannot tell these from the tie.
    ASSERT_EQ(T(std::nextafter(middle, 0.0)).bits, bits);
    ASSERT_EQ(T(std::nextafter(middle, HUGE_VAL)).bits, bits + 1);
  }
  const auto narrow = convert_both_ways<T>(x);
  for (std::size_t i = 0; i < x.size(); ++i) ASSERT_EQ(narrow[i].bits, expected[i]) << x[i];
  for (const std::uint32_t nan : {0x7f800001U, 0xffffffffU, 0x7fa12345U}) {
    EXPECT_TRUE(
        std::isnan(float{convert_both_ways<T>(std::vector(20, std::bit_cast<float>(nan)))[0]}));
  }
}

TEST(NarrowFloats, EveryValueWidensExactly) {
  check_widening<10>();
  check_widening<7>();
}

TEST(NarrowFloats, RoundToNearestEvenAtEveryBoundary) {
  check_rounding<10>();
  check_rounding<7>();
}

TEST(NarrowFloats, AreSummedInFloatAndRoundedOnce) {
  const std::vector x(5000, float16(1));  // a sum in float16 would stop at 2,048
  std::vector<float16> y(x.size());
  upsweep::inclusive_scan(x, y);
  for (std::size_t i = 0; i < y.size(); ++i) ASSERT_EQ(y[i].bits, float16(i + 1).bits);
  static_assert(std::same_as<decltype(reduce(x)), float16>);
  EXPECT_EQ(reduce(x, plus{}, 0.5F), 5000.5F);
  EXPECT_EQ(reduce(std::vector(1000, bfloat16(1))), 1000);

  std::vector<double> wide(x.size());
  upsweep::exclusive_scan(x, wide, float16(0.5));
  EXPECT_EQ(wide.back(), 4999.5);
}

}  // namespace
}  // namespace upsweep::test
