// The test of a batch's factors, ahead of multiplying them with no exponent kept apart.
// Included once for each instruction set, after <hwy/highway.h>.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <upsweep/order/arithmetic.hpp>

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

/// How many factors come before the first that is neither zero nor within 2^Range of one.
template <int Range, class E>
HWY_INLINE std::size_t moderate_factors(const E* x, std::size_t n) {
  using U = hwy::MakeUnsigned<E>;
  // With the sign shifted out, the bits order the magnitudes; less one, they put zero last.
  const auto doubled = [](E value) { return static_cast<U>(detail::bit_cast<U>(value) << 1); };
  const U least = doubled(static_cast<E>(order::power_of_two(-Range))) - 1;
  const U greatest = doubled(static_cast<E>(order::power_of_two(Range)));
  std::size_t i = 0;
#if HWY_TARGET != HWY_SCALAR
  constexpr std::size_t piece = 128;  // repays one test of the bounds
  const hn::CappedTag<U, 32 / sizeof(U)> d;
  const hn::Repartition<std::uint32_t, decltype(d)> words;  // the high ones decide
  const std::size_t step = hn::Lanes(d);
  constexpr U low_word = sizeof(U) == 8 ? 0xffffffff : 0;
  const auto floor = hn::BitCast(words, hn::Set(d, least & ~low_word));
  const auto ceiling = hn::BitCast(words, hn::Set(d, (greatest - 1) | low_word));
  for (auto low = floor, high = ceiling; i < n && n >= step; i = std::min(n, i + piece)) {
    const auto take = [&](std::size_t at) HWY_ATTR {
      const auto bits = hn::BitCast(d, hn::LoadU(hn::Rebind<E, decltype(d)>(), x + at));
      const auto size = hn::Add(bits, bits);
      low = hn::Min(low, hn::BitCast(words, hn::Sub(size, hn::Set(d, 1))));
      high = hn::Max(high, hn::BitCast(words, size));
    };
    const std::size_t end = std::min(n, i + piece);
#pragma GCC unroll 2
    for (std::size_t at = i; at + step < end; at += step) take(at);
    take(end - step);
    if (!hn::AllTrue(words, hn::And(hn::Eq(low, floor), hn::Eq(high, ceiling)))) break;
  }
#endif
  while (i < n && doubled(x[i]) < greatest && static_cast<U>(doubled(x[i]) - 1) >= least) ++i;
  return i;
}

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
