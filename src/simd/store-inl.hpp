// The loop that writes an array from vectors, through the caches or past them.
// Included once for each instruction set, after <hwy/highway.h>.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <upsweep/detail/simd/prefetch.hpp>

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

enum class stores : std::uint8_t { unaligned, aligned, streamed };

/// A non-temporal store to an aligned vector; see finish_streaming(). Highway's Stream writes 16
/// bytes even for a partial vector, whose register has that size too, so this counts lanes.
template <class D>
HWY_INLINE void stream(hn::Vec<D> v, D d, hn::TFromD<D>* to) {
  if constexpr (hn::MaxLanes(D()) * sizeof(hn::TFromD<D>) >= 16) {
    hn::Stream(v, d, to);
  } else {
    hn::StoreU(v, d, to);
  }
}

/// Writes n values at to[0], to[1], ..., or at to[0], to[-1], ... if `Backwards`. `vector_at(i)`
/// gives those from i on, in the order of memory, and `ragged(i, end)` writes a few by itself.
/// Aligned and streamed stores cover whole cache lines only, after a ragged head.
template <bool Backwards = false, class D, class Ragged, class VectorAt>
HWY_INLINE void store_values(D d, hn::TFromD<D>* to, std::size_t n, stores how, Ragged ragged,
                             VectorAt vector_at) {
  constexpr std::size_t step = hn::MaxLanes(D()), line = cache_line / sizeof *to;
  const auto place = [to](std::size_t i) { return Backwards ? to + 1 - i - step : to + i; };
  std::size_t i = 0;
  if (how != stores::unaligned) {
    i = std::min(n, Backwards ? (line - elements_to_line(to + 1)) % line : elements_to_line(to));
    ragged(0, i);
    for (; i + line <= n; i += line) {
#pragma GCC unroll 4
      for (std::size_t k = 0; k < line; k += step) {
        const auto v = vector_at(i + k);
        how == stores::streamed ? stream(v, d, place(i + k)) : hn::Store(v, d, place(i + k));
      }
    }
  }
  for (; i + step <= n; i += step) hn::StoreU(vector_at(i), d, place(i));
  ragged(i, n);
}

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
