// The test of a batch's factors, ahead of multiplying them with no exponent kept apart.
// It admits what simd::moderate() does, but takes an array as it is stored, and any range.
// Included once for each instruction set, after <hwy/highway.h>.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>

#include <upsweep/detail/numbers.hpp>

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

/// How many factors come before the first that is neither zero nor within 2^range of one, nor,
/// unless they must be `Finite`, infinite or NaN.
template <bool Finite = false, class E>
HWY_INLINE std::size_t moderate_factors(const E* x, std::size_t n, int range) {
  using U = hwy::MakeUnsigned<E>;
  using limits = std::numeric_limits<E>;
  if (!Finite && range >= limits::digits - limits::min_exponent) return n;  // no value is beyond
  range = std::min(range, limits::max_exponent - 2);
  // With the sign shifted out, the bits order the magnitudes. Less one, they put zero last; with
  // one more in the exponent, they put infinity and NaN first.
  const auto doubled = [](E value) { return static_cast<U>(detail::bit_cast<U>(value) << 1); };
  constexpr U unit = U{1} << limits::digits, turn = Finite ? 0 : unit;
  const U least = doubled(1) - static_cast<U>(range) * unit - 1;
  const U greatest = doubled(1) + static_cast<U>(range) * unit + turn;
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
      high = hn::Max(high, hn::BitCast(words, hn::Add(size, hn::Set(d, turn))));
    };
    const std::size_t end = std::min(n, i + piece);
#pragma GCC unroll 2
    for (std::size_t at = i; at + step < end; at += step) take(at);
    take(end - step);
    if (!hn::AllTrue(words, hn::And(hn::Eq(low, floor), hn::Eq(high, ceiling)))) break;
  }
#endif
  while (i < n && static_cast<U>(doubled(x[i]) + turn) < greatest &&
         static_cast<U>(doubled(x[i]) - 1) >= least)
    ++i;
  return i;
}

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
