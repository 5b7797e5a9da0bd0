#include <upsweep/operators/catalogue.hpp>

#include <string>

#include "support/catalogue.hpp"

namespace upsweep::test {
namespace {

static_assert(std::same_as<canonical_t<std::plus<>, float>, plus>);
static_assert(std::same_as<canonical_t<exact_operator<std::bit_or<int>>, int>, bit_or>);
static_assert(std::same_as<canonical_t<std::plus<int>, double>, std::plus<int>>);
static_assert(exact_on<plus, int> && exact_on<maximum, float> && !exact_on<plus, float>);
static_assert(commutative_on<std::plus<>, float> && !commutative_on<plus, std::string>);
static_assert(has_inverse<plus, unsigned> && !has_inverse<minimum, int>);

// In a constant expression, signed overflow would not compile.
static_assert(plus{}(INT32_MAX, 1) == INT32_MIN);
static_assert(multiplies{}(std::uint16_t{65535}, std::uint16_t{65535}) == 1);

TEST(Operators, TraitsAreTrue) {
  for_each_pair([]<class Op, class E>(Op, E) {
    using T = detail::partial_t<Op, E>;
    const auto op = canonical<T>(Op{});
    const auto x = sample_values<E>(20, 1);
    for (std::size_t i = 2; i < x.size(); ++i) {
      const auto at = [&](std::size_t k) { return detail::lift<T, Op>(E{x[k]}, k); };
      const T a = at(i - 2), b = at(i - 1), c = at(i);
      const T identity = traits_of<Op, T>::identity();
      EXPECT_TRUE(op(identity, a) == a && op(a, identity) == a);
      EXPECT_TRUE((!commutative_on<Op, T> || op(a, b) == op(b, a)));
      EXPECT_TRUE((!exact_on<Op, T> || op(op(a, b), c) == op(a, op(b, c))));
    }
  });
}

TEST(Operators, InversesCancel) {
  for (const int value : {0, 7, INT32_MIN}) {
    EXPECT_EQ(plus{}(traits_of<plus, int>::inverse(value), value), 0);
    EXPECT_EQ(bit_xor{}(traits_of<bit_xor, int>::inverse(value), value), 0);
  }
}

TEST(Operators, MinimumAndMaximumCommuteToTheBit) {
  using values = std::vector<float>;
  EXPECT_TRUE(same_bits(values{minimum{}(0.0F, -0.0F), minimum{}(-0.0F, 0.0F),
                               maximum{}(0.0F, -0.0F), maximum{}(-0.0F, 0.0F)},
                        values{-0.0F, -0.0F, 0.0F, 0.0F}));
  EXPECT_TRUE(same_bits(values{minimum{}(NAN, 1.0F), minimum{}(1.0F, NAN), maximum{}(NAN, 1.0F),
                               maximum{}(1.0F, NAN), log_sum_exp{}(1.0F, NAN)},
                        values(5, NAN)));
}

TEST(Operators, ComplexProductsKeepTheStandardLibrarysInfinities) {
  const double parts[] = {0, -2, 0x1p400, HUGE_VAL, -HUGE_VAL, std::nan("")};
  for (int i = 0; i < 6 * 6 * 6 * 6; ++i) {
    const std::complex a(parts[i % 6], parts[i / 6 % 6]);
    const std::complex b(parts[i / 36 % 6], parts[i / 216]);
    const std::complex<double> ours = multiplies{}(a, b);
    const std::complex<double> theirs = a * b;
    ASSERT_TRUE(
        same_bits(std::vector{ours.real(), ours.imag()}, std::vector{theirs.real(), theirs.imag()}))
        << a << b;
  }
  const std::complex<double> overflows =
      multiplies{}(std::complex<double>(1e200, NAN), std::complex(1e200, 0.0));
  EXPECT_EQ(overflows.real(), INFINITY);
}

}  // namespace
}  // namespace upsweep::test
