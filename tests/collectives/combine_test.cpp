// The element-wise kernels give the bits of the scalar operators.
#include <algorithm>
#include <array>
#include <complex>
#include <cstring>
#include <limits>
#include <vector>

#include <upsweep/collectives/combiner.hpp>

#include "collectives/copy.hpp"
#include "support/catalogue.hpp"

namespace upsweep::collectives {
namespace {

/// `fast` matches `plain` on each length around the vector widths, with every allowed aliasing.
template <class T>
void compare_combiners(const combiner& fast, const combiner& plain, const T* left, const T* right) {
  ASSERT_NE(fast.apply, plain.apply);
  test::for_each_isa([&] {
    for (const std::size_t n : {0, 1, 7, 16, 33, 128, 199}) {
      std::array<T, 208> before;
      std::memset(static_cast<void*>(&before), std::same_as<T, bool> ? 1 : 0xAB, sizeof before);
      auto expected = before;
      plain.apply(plain.context, &expected, left, right, n);
      for (const int alias : {0, 1, 2}) {
        auto actual = before;
        if (alias != 0) std::copy_n(alias == 1 ? left : right, n, actual.begin());
        void* to = &actual;
        fast.apply(fast.context, to, alias == 1 ? to : left, alias == 2 ? to : right, n);
        // NaN has the same payload too. Only `long double` has padding.
        ASSERT_TRUE(test::same_bits(actual, expected)) << n << " values";
        if constexpr (sizeof(detail::part_t<T>) <= 8) {
          ASSERT_TRUE(test::same_bytes(&actual, &expected, sizeof actual)) << n << " values";
        }
      }
    }
  });
}

/// Integers over their whole range. Floats start with every pair of special values.
template <class T>
std::array<std::vector<T>, 2> operands() {
  if constexpr (detail::integer<T>) {
    return {test::random_values<T>(200, 1), test::random_values<T>(200, 2)};
  } else if constexpr (std::floating_point<T>) {
    using limits = std::numeric_limits<T>;
    const std::array<T, 7> specials{0,
                                    -T(0),
                                    1,
                                    -limits::infinity(),
                                    limits::infinity(),
                                    limits::denorm_min(),
                                    limits::quiet_NaN()};
    auto a = test::random_values<T>(200, 1), b = test::random_values<T>(200, 2);
    for (std::size_t i = 0; i < 49; ++i) {
      a[i + 1] = specials[i / 7];
      b[i + 1] = specials[i % 7];
    }
    return {a, b};
  } else if constexpr (detail::complex_number<T>) {
    const auto [a, b] = operands<detail::part_t<T>>();
    std::vector<T> c(a.rbegin(), a.rend()), d(b.rbegin(), b.rend());
    for (auto& value : d) value.imag(2);
    return {c, d};
  } else {
    return {test::sample_values<T>(200, 1), test::sample_values<T>(200, 2)};
  }
}

template <class Op, class T>
void compare_with_scalar() {
  static constexpr Op op;
  // From the second on, so that they are not aligned. std::vector<bool> has no array.
  const auto values = operands<T>();
  std::array<T, 200> a{}, b{};
  std::ranges::copy(values[0], a.begin());
  std::ranges::copy(values[1], b.begin());
  compare_combiners<T>(make_combiner<T>(op), {detail::combine_loop<T, Op>, &op, sizeof(T)}, &a[1],
                       &b[1]);
}

TEST(Combine, EachOperatorMatchesItsScalarFormOnEachOfItsTypes) {
  test::for_each_pair([]<class Op, class T>(Op, T) {
    if constexpr (!detail::adaptor<Op> && std::same_as<detail::partial_t<Op, T>, T>)
      compare_with_scalar<Op, T>();
  });
  compare_with_scalar<multiplies, long long>();  // another name for a type of the catalogue
}

TEST(Combine, StandardOperatorsTakeTheKernels) {
  EXPECT_EQ(make_combiner<float>(std::plus<>{}).apply, make_combiner<float>(plus{}).apply);
  EXPECT_EQ(make_combiner<float>(plus{}).kind, (operator_class{false, true, true}));
  const auto right = [](int, int b) { return b; };
  EXPECT_EQ(make_combiner<int>(exact(right)).kind, (operator_class{true, false, false}));
}

// A streaming store writes a whole vector, whatever is left.
TEST(Copy, StreamsNoByteOutsideItsArrayOnAnyInstructionSet) {
  const auto from = test::random_values<std::uint8_t>(2200, 1);
  test::for_each_isa([&] {
    for (std::size_t start = 64; start < 128; start += 7) {
      for (std::size_t bytes = 2048; bytes < 2112; bytes += 5) {
        std::vector<std::uint8_t> actual(2400, 0xAB), expected = actual;
        std::memcpy(&expected[start], from.data(), bytes);
        copy_bytes(reinterpret_cast<std::byte*>(&actual[start]),
                   reinterpret_cast<const std::byte*>(from.data()), bytes, bypass_bytes);
        ASSERT_EQ(actual, expected);
      }
    }
  });
}

}  // namespace
}  // namespace upsweep::collectives
