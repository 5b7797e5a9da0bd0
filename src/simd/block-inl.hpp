// A block of 16 values in vector registers, and the Sklansky network on it.
// Included once for each instruction set, after <hwy/highway.h>.

#include <algorithm>
#include <cstddef>

#include <upsweep/detail/simd/prefetch.hpp>
#include <upsweep/order/sizes.hpp>

#include "simd/store-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

/// Vectors of at most 256 bits. They already outrun memory, and wider ones need another level of
/// shuffles.
template <class T>
using tag = hn::CappedTag<T, 32 / sizeof(T)>;

template <class T>
using vector = hn::Vec<tag<T>>;

template <class T>
inline constexpr std::size_t lanes = hn::MaxLanes(tag<T>());

/// The last lane, in every lane.
template <class V, class T = hn::TFromV<V>>
HWY_INLINE V broadcast_last(V v) {
#if HWY_TARGET != HWY_SCALAR
  v = hn::Broadcast<16 / sizeof(T) - 1>(v);
  if constexpr (sizeof(V) == 32) v = hn::ConcatUpperUpper(hn::DFromV<V>(), v, v);
#endif
  return v;
}

/// The levels of the Sklansky network that fit within one vector. `Op::combine` joins vectors.
template <class Op, class V, class T = hn::TFromV<V>>
HWY_INLINE V scan_lanes(V v) {
#if HWY_TARGET != HWY_SCALAR
  const hn::DFromV<V> d;
  v = hn::OddEven(Op::combine(hn::DupEven(v), v), v);
  if constexpr (sizeof(T) == 4) {
    const hn::Repartition<hwy::MakeWide<T>, hn::DFromV<V>> pairs;
    const V joined = Op::combine(hn::Broadcast<1>(v), v);
    v = hn::BitCast(d, hn::OddEven(hn::BitCast(pairs, joined), hn::BitCast(pairs, v)));
  }
  if constexpr (sizeof(V) == 32) {
    const V last = hn::Broadcast<16 / sizeof(T) - 1>(v);
    v = hn::ConcatUpperLower(d, Op::combine(hn::ConcatLowerLower(d, last, last), v), v);
  }
#endif
  return v;
}

template <class T>
struct block {
  static constexpr std::size_t vectors = order::block_size / lanes<T>;

  vector<T> v[vectors];

  /// Loads a block, and prefetches those further on.
  static HWY_INLINE block load(const T* from) {
    block loaded;
#pragma GCC unroll 16
    for (std::size_t k = 0; k < vectors; ++k) {
      if (k * sizeof(vector<T>) % cache_line == 0) prefetch_ahead(from + k * lanes<T>);
      loaded.v[k] = hn::LoadU(tag<T>(), from + k * lanes<T>);
    }
    return loaded;
  }

  /// Replaces the values with their prefixes, encoded by Op and grouped as in
  /// order::sklansky_block.
  template <class Op>
  HWY_INLINE void scan() {
#pragma GCC unroll 16
    for (std::size_t k = 0; k < vectors; ++k) v[k] = scan_lanes<Op>(Op::encode(v[k]));
    join_halves<Op, 1>();
  }

  /// After scan(), the total in every lane.
  [[nodiscard]] HWY_INLINE vector<T> total() const { return broadcast_last(v[vectors - 1]); }

  /// Stores `map` of each vector.
  template <class Map>
  HWY_INLINE void store(T* to, const Map& map) const {
#pragma GCC unroll 16
    for (std::size_t k = 0; k < vectors; ++k) hn::StoreU(map(v[k]), tag<T>(), to + k * lanes<T>);
  }

 private:
  template <class Op, std::size_t Half>
  HWY_INLINE void join_halves() {
    if constexpr (Half < vectors) {
#pragma GCC unroll 16
      for (std::size_t k = 0; k < vectors; ++k) {
        if ((k & Half) != 0) v[k] = Op::combine(broadcast_last(v[k / Half * Half - 1]), v[k]);
      }
      join_halves<Op, 2 * Half>();
    }
  }
};

/// to[i] = map(from[i]) for i in [0, n), where `map` takes vectors of any width. With
/// `bypass_cache`, whole cache lines are streamed.
template <class T, class Map>
HWY_INLINE void map_values(const T* from, T* to, std::size_t n, bool bypass_cache, const Map& map) {
  const auto ragged = [=](std::size_t i, std::size_t end) HWY_ATTR {
    const hn::CappedTag<T, 1> one;
    for (; i < end; ++i) hn::StoreU(map(one, hn::LoadU(one, from + i)), one, to + i);
  };
  store_values(tag<T>(), to, n, bypass_cache ? stores::streamed : stores::unaligned, ragged,
               [=](std::size_t i)
                   HWY_ATTR { return map(tag<T>(), hn::LoadU(tag<T>(), from + i)); });
}

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
