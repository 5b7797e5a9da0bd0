// Transposition, and the plain step of a recurrence in vector lanes.
// Included once for each instruction set, after <hwy/highway.h>.

#include <algorithm>

#include "algorithms/recurrences/kernels.hpp"
#include "simd/block-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::detail::recurrence::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using simd::cache_line;
using simd::HWY_NAMESPACE::lanes;
using simd::HWY_NAMESPACE::tag;
using simd::HWY_NAMESPACE::usual_bytes;
using simd::HWY_NAMESPACE::vector;
using simd::HWY_NAMESPACE::widest_bytes;

template <class V>
HWY_INLINE V step(V a, V y, V b) {
  return hn::Add(hn::Mul(a, y), b);
}

/// A few consecutive elements of as many runs as there are lanes: v[k] has element k of each.
template <class T>
struct columns {
  // Half a 256-bit vector comes from memory on its own, so no shuffle has to cross the halves.
  static constexpr std::size_t count = std::min(lanes<T>, 16 / sizeof(T));

  vector<T> v[count];

  // NOLINTNEXTLINE(modernize-use-equals-default): GCC cannot inline a defaulted one on AArch64
  HWY_INLINE columns() {}

  static HWY_INLINE columns repeat(vector<T> column) {
    columns all;
#pragma GCC unroll 4
    for (std::size_t k = 0; k < count; ++k) all.v[k] = column;
    return all;
  }

  /// Lanes are `stride` apart, but the upper half of them start `second` strides from the first.
  static HWY_INLINE columns load(const T* from, std::ptrdiff_t stride,
                                 std::ptrdiff_t second = half) {
    const hn::CappedTag<T, count> part;
    columns loaded;
#pragma GCC unroll 4
    for (std::size_t k = 0; k < count; ++k) {
      const auto low = hn::LoadU(part, from + place(k, second) * stride);
      if constexpr (lanes<T> == count) {
        loaded.v[k] = low;
      } else {
#if HWY_TARGET != HWY_SCALAR
        const auto high = hn::LoadU(part, from + place(k + count, second) * stride);
        loaded.v[k] = hn::Combine(tag<T>(), high, low);
#endif
      }
    }
    loaded.transpose();
    return loaded;
  }

  HWY_INLINE void store(T* to, std::ptrdiff_t stride, std::ptrdiff_t second = half) {
    const hn::CappedTag<T, count> part;
    transpose();
#pragma GCC unroll 4
    for (std::size_t k = 0; k < count; ++k) {
      if constexpr (lanes<T> == count) {
        hn::StoreU(v[k], part, to + place(k, second) * stride);
      } else {
#if HWY_TARGET != HWY_SCALAR
        hn::StoreU(hn::LowerHalf(part, v[k]), part, to + place(k, second) * stride);
        hn::StoreU(hn::UpperHalf(part, v[k]), part, to + place(k + count, second) * stride);
#endif
      }
    }
  }

  HWY_INLINE void reverse() {
#pragma GCC unroll 2
    for (std::size_t k = 0; 2 * k + 1 < count; ++k) {
      const vector<T> first = v[k];
      v[k] = v[count - 1 - k];
      v[count - 1 - k] = first;
    }
  }

  /// From and to a staged array, whose row i has element i of each of `runs` runs.
  static HWY_INLINE columns load_staged(const T* rows, std::size_t runs) {
    columns loaded;
#pragma GCC unroll 4
    for (std::size_t k = 0; k < count; ++k) loaded.v[k] = hn::LoadU(tag<T>(), rows + k * runs);
    return loaded;
  }

  HWY_INLINE void stage(T* rows, std::size_t runs) const {
#pragma GCC unroll 4
    for (std::size_t k = 0; k < count; ++k) hn::StoreU(v[k], tag<T>(), rows + k * runs);
  }

 private:
  static constexpr std::ptrdiff_t half = lanes<T> / 2;

  static HWY_INLINE std::ptrdiff_t place(std::size_t lane, std::ptrdiff_t second) {
    const auto k = static_cast<std::ptrdiff_t>(lane);
    return k < half ? k : k - half + second;
  }

#if HWY_TARGET == HWY_SCALAR
  HWY_INLINE void transpose() {}
#else
  /// Interleaves two vectors, taken as lanes of type Lane.
  template <class Lane>
  static HWY_INLINE void interleave(vector<T> x, vector<T> y, vector<T>& low, vector<T>& high) {
    const hn::Repartition<Lane, tag<T>> d;
    low = hn::BitCast(tag<T>(), hn::InterleaveLower(d, hn::BitCast(d, x), hn::BitCast(d, y)));
    high = hn::BitCast(tag<T>(), hn::InterleaveUpper(d, hn::BitCast(d, x), hn::BitCast(d, y)));
  }

  HWY_INLINE void transpose() {
    if constexpr (count == 2) {
      interleave<T>(v[0], v[1], v[0], v[1]);
    } else {
      vector<T> pairs[4];
      interleave<T>(v[0], v[1], pairs[0], pairs[1]);
      interleave<T>(v[2], v[3], pairs[2], pairs[3]);
      interleave<double>(pairs[0], pairs[2], v[0], v[1]);
      interleave<double>(pairs[1], pairs[3], v[2], v[3]);
    }
  }
#endif
};

}  // namespace upsweep::detail::recurrence::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
