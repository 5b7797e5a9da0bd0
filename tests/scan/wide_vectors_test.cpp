// The networks of the kernels at 512 bits, on any processor: the shuffles are written for the
// compiler's own vectors, which it emulates at any width.
#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <complex>

#include "simd/store-inl.hpp"

#include "simd/shuffles-inl.hpp"

#include "scan/reference.hpp"
#include "support/support.hpp"

namespace upsweep::test {
namespace {

namespace kernels = simd::HWY_NAMESPACE;

template <class Part>
struct wide {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from a dependent alias
  typedef Part raw_type __attribute__((vector_size(64)));
  raw_type raw;
};

struct blending_sum {
  template <class V>
  static V combine(const V& a, const V& b) {
    return {a.raw + b.raw};
  }
};

struct padding_sum : blending_sum {
  template <class V>
  static V neutral() {
    return {-typename V::raw_type{}};
  }
};

template <class T, bool Backwards>
struct wide_case {
  using V = wide<detail::part_t<T>>;
  using moves = kernels::shuffles<V, T, Backwards>;
  static constexpr std::size_t size = moves::size;

  static V vector_at(const std::vector<T>& x, std::size_t first) {
    std::array<T, size> lanes{};
    for (std::size_t i = 0; i < size; ++i) lanes[Backwards ? size - 1 - i : i] = x[first + i];
    return detail::bit_cast<V>(lanes);
  }

  static bool holds(const V& v, const std::vector<T>& x, std::size_t first = 0) {
    const V expected = vector_at(x, first);
    return same_bytes(&v, &expected, sizeof v);
  }

  static void check(const std::vector<T>& x) {
    const auto sums = in_order(x, plus{});
    const V first = vector_at(x, 0);
    EXPECT_TRUE(holds(kernels::sklansky_levels<blending_sum, moves>(first), sums));
    EXPECT_TRUE(holds(kernels::sklansky_levels<padding_sum, moves>(first), sums));
    EXPECT_TRUE(holds(moves::spread_last(first), std::vector(size, x[size - 1])));
    EXPECT_TRUE(holds(moves::template slide<1>(first, vector_at(x, size)), x, size - 1));

    constexpr std::size_t count = order::block_size / size;
    V block[count];
    for (std::size_t k = 0; k < count; ++k) block[k] = vector_at(x, k * size);
    EXPECT_TRUE(holds(kernels::pairwise_total<blending_sum, moves, count>(block),
                      std::vector(size, sums[order::block_size - 1])));

    if constexpr (std::integral<T>) {
      kernels::sliding_window<blending_sum, moves, V> window(V{});
      V run{};
      for (std::size_t i = 0; i < x.size(); i += size) {
        run = blending_sum::combine(run, window.push(vector_at(x, i)));
        EXPECT_TRUE(holds(run, sums, i));
      }
    }
  }
};

template <class T>
void check_wide(const std::vector<T>& x) {
  wide_case<T, false>::check(x);
  wide_case<T, true>::check(x);
}

TEST(WideVectors, HaveTheBitsOfTheOrder) {
  const auto floats = random_values<float>(64, 1);
  std::vector<std::complex<float>> pairs(32);
  for (std::size_t i = 0; i < pairs.size(); ++i) pairs[i] = {floats[i], floats[32 + i]};
  check_wide(floats);
  check_wide(pairs);
  check_wide(random_values<double>(64, 2, -1e3, 1));
  check_wide(random_values<std::uint32_t>(64, 3));
  check_wide(random_values<std::uint64_t>(64, 4));
}

}  // namespace
}  // namespace upsweep::test
