// A block of 16 values in vector registers, and the Sklansky network on it.
// Included once for each instruction set, after <hwy/highway.h>.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <upsweep/order/sizes.hpp>

#include "simd/store-inl.hpp"

#include "simd/shuffles-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

/// Two caps on the bytes in a vector. They differ only under AVX-512.
inline constexpr std::size_t usual_bytes = 32, widest_bytes = HWY_MAX_BYTES == 64 ? 64 : 32;

template <class T, std::size_t Bytes = usual_bytes>
using tag = hn::CappedTag<T, Bytes / sizeof(T)>;

template <class T, std::size_t Bytes = usual_bytes>
using vector = hn::Vec<tag<T, Bytes>>;

template <class T, std::size_t Bytes = usual_bytes>
inline constexpr std::size_t lanes = hn::MaxLanes(tag<T, Bytes>());

/// `v` in lanes of D, whose count is the same. Integers change width as a cast does, by steps that
/// Highway 1.0 has.
template <class D, class V, class To = hn::TFromD<D>, class From = hn::TFromV<V>>
HWY_INLINE hn::Vec<D> cast_lanes(D d, V v) {
  if constexpr (sizeof(From) == sizeof(To)) {
    return hn::BitCast(d, v);
  } else if constexpr (sizeof(From) < sizeof(To)) {
    using next = std::conditional_t<sizeof(From) < 4, std::int32_t, hwy::MakeWide<From>>;
    return cast_lanes(d, hn::PromoteTo(hn::Rebind<next, D>(), v));
  } else if constexpr (std::integral<To>) {
    return hn::BitCast(d, hn::TruncateTo(hn::RebindToUnsigned<D>(), v));
  } else if constexpr (hn::MaxLanes(D()) == 1) {  // the scalar target's DemoteTo saturates
    return hn::Set(d, static_cast<To>(hn::GetLane(v)));
  } else {
    return hn::DemoteTo(d, v);
  }
}

/// The last lane, in every lane.
template <class V>
HWY_INLINE V broadcast_last(V v) {
  return shuffles<V, hn::TFromV<V>>::spread_last(v);
}

/// The prefixes of one vector's lanes, by the Sklansky network.
template <class Op, class V>
HWY_INLINE V scan_lanes(V v) {
  return sklansky_levels<Op, shuffles<V, hn::TFromV<V>>>(v);
}

/// The vectors are in the order of the scan, and if `Backwards` the lanes of each are in that of
/// memory, which saves reversing them.
template <class T, bool Backwards, class D>
struct block {
  using vector_type = hn::Vec<D>;
  using moves = shuffles<vector_type, T, Backwards>;

  static constexpr std::size_t vectors = order::block_size / moves::size;

  vector_type v[vectors];

  /// Replaces each vector with `map` of it, in order.
  template <class Map>
  HWY_INLINE void transform(const Map& map) {
#pragma GCC unroll 16
    for (vector_type& each : v) each = map(each);
  }

  /// Replaces the values with their prefixes, encoded by Op and grouped as in
  /// order::sklansky_block.
  template <class Op>
  HWY_INLINE void scan() {
#pragma GCC unroll 16
    for (vector_type& each : v) each = sklansky_levels<Op, moves>(Op::encode(each));
    join_halves<Op, 1>();
  }

  /// After scan(), the total in every lane.
  [[nodiscard]] HWY_INLINE vector_type total() const { return moves::spread_last(v[vectors - 1]); }

  /// The same without scan(), in a third of its steps, for an Op that commutes.
  template <class Op>
  [[nodiscard]] HWY_INLINE vector_type fold() const {
    return pairwise_total<Op, shuffles<vector_type, T, Backwards>, vectors>(v);
  }

 private:
  template <class Op, std::size_t Half>
  HWY_INLINE void join_halves() {
    if constexpr (Half < vectors) {
#pragma GCC unroll 16
      for (std::size_t k = 0; k < vectors; ++k) {
        if ((k & Half) != 0) v[k] = Op::combine(moves::spread_last(v[k / Half * Half - 1]), v[k]);
      }
      join_halves<Op, 2 * Half>();
    }
  }
};

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
