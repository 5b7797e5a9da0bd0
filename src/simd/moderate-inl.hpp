// The range in which factors can be multiplied with no exponent kept apart. Scaling by a power of
// two changes no rounding, so such a product has the bits of order::product.
// Included once for each instruction set, after block-inl.hpp.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "simd/exponent_window.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

// Each test takes its vectors from `each(take)`, which calls `take(v)` on them.

/// Whether all are in an exponent_window, in two steps a vector.
template <class D, class Each>
HWY_INLINE bool all_near(D /*d*/, unsigned reach, const Each& each) {
  const hn::RebindToUnsigned<D> du;
  const exponent_window<hn::TFromD<D>> window(reach);
  auto any = hn::Zero(du);
  each([&](hn::Vec<D> v)
           HWY_ATTR { any = hn::Or(any, hn::Sub(hn::BitCast(du, v), hn::Set(du, window.least))); });
  return hn::AllTrue(du, hn::Eq(hn::And(any, hn::Set(du, window.outside)), hn::Zero(du)));
}

/// Whether each is zero or within 2^range of one or, unless they must be `Finite`, infinite or NaN.
template <bool Finite, class D, class Each>
HWY_INLINE bool all_moderate(D /*d*/, int range, const Each& each) {
  using E = hn::TFromD<D>;
  using U = hwy::MakeUnsigned<E>;
  const hn::RebindToUnsigned<D> du;
  // With the sign shifted out, the bits order the magnitudes. Less one, they put zero last; with
  // one more in the exponent, they put infinity and NaN first. Their high words decide.
  using words = std::conditional_t<HWY_TARGET == HWY_SCALAR, U, std::uint32_t>;
  const hn::Repartition<words, D> dw;
  constexpr U unit = U{1} << std::numeric_limits<E>::digits, turn = Finite ? 0 : unit;
  constexpr U low_word = sizeof(U) == 8 ? 0xffffffff : 0;
  const U one = detail::bit_cast<U>(E(1)) << 1, span = static_cast<U>(range) * unit;
  const auto floor = hn::BitCast(dw, hn::Set(du, (one - span - 1) & ~low_word));
  const auto ceiling = hn::BitCast(dw, hn::Set(du, (one + span + turn - 1) | low_word));
  auto low = floor, high = ceiling;
  each([&](hn::Vec<D> v) HWY_ATTR {
    const auto size = hn::Add(hn::BitCast(du, v), hn::BitCast(du, v));
    low = hn::Min(low, hn::BitCast(dw, hn::Sub(size, hn::Set(du, 1))));
    high = hn::Max(high, hn::BitCast(dw, hn::Add(size, hn::Set(du, turn))));
  });
  return hn::AllTrue(dw, hn::And(hn::Eq(low, floor), hn::Eq(high, ceiling)));
}

template <class V, std::size_t Count>
HWY_INLINE auto each_of(const V (&values)[Count]) {
  return [&values](const auto& take) HWY_ATTR {
#pragma GCC unroll 16
    for (const V& v : values) take(v);
  };
}

/// Whether all the doubles are at least 2^-32 and below 2^32 in magnitude.
template <class V, std::size_t Count>
HWY_INLINE bool near_one(const V (&values)[Count]) {
  return all_near(hn::DFromV<V>(), 32, each_of(values));
}

/// Whether a product of 16 of the doubles is zero, infinite, NaN or within 2^896.
template <class V, std::size_t Count>
HWY_INLINE bool moderate(const V (&values)[Count]) {
  return all_moderate<false>(hn::DFromV<V>(), 56, each_of(values));
}

/// How many factors, at least, come before the first that all_moderate() refuses. It is `n` if
/// there is none.
template <bool Finite = false, class E>
HWY_INLINE std::size_t moderate_factors(const E* x, std::size_t n, int range) {
  using limits = std::numeric_limits<E>;
  if (!Finite && range >= limits::digits - limits::min_exponent) return n;  // no value is beyond
  range = std::min(range, limits::max_exponent - 2);
  constexpr std::size_t piece = 256;  // repays a test of the bounds
  const tag<E, widest_bytes> d;
  constexpr std::size_t step = hn::MaxLanes(d);
  if (n < step) {
    const auto each = [&](const auto& take) HWY_ATTR {
      for (std::size_t i = 0; i < n; ++i) take(hn::Set(d, x[i]));
    };
    return all_moderate<Finite>(d, range, each) ? n : 0;
  }
  bool near = true;  // where one piece has a zero, so may the next
  for (std::size_t i = 0; i < n; i += piece) {
    const auto each = [&, last = std::min(n, i + piece) - step](const auto& take) HWY_ATTR {
#pragma GCC unroll 4
      for (std::size_t at = i; at < last; at += step) take(hn::LoadU(d, x + at));
      take(hn::LoadU(d, x + last));
    };
    near = near && all_near(d, std::bit_floor(static_cast<unsigned>(range)), each);
    if (!near && !all_moderate<Finite>(d, range, each)) return i;
  }
  return n;
}

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
