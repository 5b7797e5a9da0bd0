// The built-in operators on vectors. Included once for each instruction set.

#include <concepts>
#include <limits>
#include <type_traits>

#include <upsweep/operators/traits.hpp>

#if defined(UPSWEEP_SIMD_OPERATORS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef UPSWEEP_SIMD_OPERATORS_INL
#undef UPSWEEP_SIMD_OPERATORS_INL
#else
#define UPSWEEP_SIMD_OPERATORS_INL
#endif

#include "simd/block-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

/// One lane gains nothing from vector code, and few targets multiply 64-bit integer lanes.
template <class Op, class T>
inline constexpr bool vectorises =
    lanes<T> > 1 && !(std::same_as<Op, multiplies> && std::integral<T> && sizeof(T) == 8);

/// combine() takes vectors that encode() made, and decode() gives the values back.
template <class Op, class T>
struct vector_operator {
  // Highway's Min and Max treat NaN and zeros differently on each target. So floats are compared
  // as integers that sort the same way, with NaN as the one that wins.
  static constexpr bool as_integers =
      std::floating_point<T> && detail::one_of<Op, minimum, maximum>;

  template <class V>
  static HWY_INLINE V encode(V v) {
    if constexpr (as_integers) {
      using I = hwy::MakeSigned<T>;
      const hn::DFromV<V> d;
      const hn::RebindToSigned<decltype(d)> di;
      const I winner = std::same_as<Op, maximum> ? hwy::LimitsMax<I>() : hwy::LimitsMin<I>();
      return hn::IfThenElse(hn::Eq(v, v), decode(v), hn::BitCast(d, hn::Set(di, winner)));
    } else {
      return v;
    }
  }

  template <class V>
  static HWY_INLINE V decode(V v) {
    if constexpr (as_integers) {  // flips the magnitude bits of negative numbers
      const hn::DFromV<V> d;
      const auto sign = hn::BroadcastSignBit(hn::BitCast(hn::RebindToSigned<decltype(d)>(), v));
      return hn::Xor(v, hn::Abs(hn::BitCast(d, sign)));
    } else {
      return v;
    }
  }

  template <class V>
  static HWY_INLINE V combine(V a, V b) {
    if constexpr (as_integers) {
      const hn::DFromV<V> d;
      const hn::RebindToSigned<decltype(d)> di;
      using integers = vector_operator<Op, hwy::MakeSigned<T>>;
      return hn::BitCast(d, integers::combine(hn::BitCast(di, a), hn::BitCast(di, b)));
    } else if constexpr (std::same_as<Op, plus>) {
      return hn::Add(a, b);
    } else if constexpr (std::same_as<Op, multiplies>) {
      return hn::Mul(a, b);
    } else if constexpr (std::same_as<Op, minimum>) {
      return hn::Min(a, b);
    } else if constexpr (std::same_as<Op, maximum>) {
      return hn::Max(a, b);
    } else if constexpr (std::same_as<Op, bit_and>) {
      return hn::And(a, b);
    } else if constexpr (std::same_as<Op, bit_or>) {
      return hn::Or(a, b);
    } else {
      static_assert(std::same_as<Op, bit_xor>);
      return hn::Xor(a, b);
    }
  }
};

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
