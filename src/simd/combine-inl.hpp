// An operator of the catalogue on two arrays, element by element.
// Included once for each instruction set, after <hwy/highway.h>.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include <upsweep/operators/catalogue.hpp>

#include "simd/operators-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

// Integers and vectors are read and written as bytes: 8-bit pixels may lie at any address, and the
// caller's type may be another of the same width, such as long long for long.
template <class T>
HWY_INLINE T read_bytes(const std::byte* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

template <class D>
HWY_INLINE hn::Vec<D> load_bytes(D d, const std::byte* at) {
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(d, read_bytes<hn::TFromD<D>>(at));
#else
  const hn::Repartition<std::uint8_t, D> octets;
  return hn::BitCast(d, hn::LoadU(octets, reinterpret_cast<const std::uint8_t*>(at)));
#endif
}

template <class V>
HWY_INLINE void store_bytes(V v, std::byte* at) {
  const hn::Repartition<std::uint8_t, hn::DFromV<V>> octets;
  hn::StoreU(hn::BitCast(octets, v), octets, reinterpret_cast<std::uint8_t*>(at));
}

/// The lanes of Op's vector form: T, unless the form splits an element into several.
template <class Op, class T>
struct lane_of : std::type_identity<T> {};
template <class Op, class T>
requires requires { typename vector_form<Op, T>::lane; }
struct lane_of<Op, T> : std::type_identity<typename vector_form<Op, T>::lane> {};

template <class Op, class T, class Lane = typename lane_of<Op, T>::type>
concept combines_in_lanes = (detail::integer<Lane> ||
                             detail::one_of<Lane, float, double>)&&requires(vector<float> v) {
  vector_form<Op, T>::combine(v, v);
};

/// to[i] = op(left[i], right[i]) for i < count, in the standard floating-point mode, which the
/// caller sets. `to` may be either operand. Flattened, or the linker might pick a copy of the
/// operator that was compiled with a user's flags.
template <class Op, class T>
[[gnu::flatten]] void combine_arrays(std::byte* to, const std::byte* left, const std::byte* right,
                                     std::size_t count) {
  const std::size_t bytes = count * sizeof(T);
  std::size_t i = 0;
  if constexpr (HWY_TARGET != HWY_SCALAR && combines_in_lanes<Op, T>) {
    const hn::ScalableTag<typename lane_of<Op, T>::type> d;
    constexpr std::size_t step = hn::MaxLanes(hn::ScalableTag<std::uint8_t>());
#pragma GCC unroll 2
    for (const std::size_t whole = bytes / step * step; i < whole; i += step) {
      const auto a = load_bytes(d, left + i), b = load_bytes(d, right + i);
      store_bytes(vector_form<Op, T>::combine(a, b), to + i);
    }
  }
  for (; i < bytes; i += sizeof(T)) {
    if constexpr (std::integral<T>) {
      const T result = Op{}(read_bytes<T>(left + i), read_bytes<T>(right + i));
      std::memcpy(to + i, &result, sizeof result);
    } else {  // as bytes, a complex product goes through the stack and takes five times as long
      *reinterpret_cast<T*>(to + i) =
          Op{}(*reinterpret_cast<const T*>(left + i), *reinterpret_cast<const T*>(right + i));
    }
  }
}

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
