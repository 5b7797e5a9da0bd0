// The minimum and the maximum.
#ifndef UPSWEEP_OPERATORS_EXTREMES_HPP
#define UPSWEEP_OPERATORS_EXTREMES_HPP

#include <cmath>

#include <upsweep/operators/traits.hpp>

namespace upsweep {

/// The lesser value, or the earlier of two equivalent ones. For floats, IEEE 754 minimum: NaN
/// wins, and -0.0 is less than 0.0.
struct minimum {
  UPSWEEP_ANY_CALLEE
  template <class T>
  UPSWEEP_HOST_DEVICE constexpr T operator()(const T& a, const T& b) const {
    if constexpr (std::floating_point<T>) {
      if (std::isnan(b) || (a == b && std::signbit(b))) return b;
    }
    return b < a ? b : a;
  }
};

/// The greater value, or the earlier of two equivalent ones. For floats, IEEE 754 maximum: NaN
/// wins, and 0.0 is greater than -0.0.
struct maximum {
  UPSWEEP_ANY_CALLEE
  template <class T>
  UPSWEEP_HOST_DEVICE constexpr T operator()(const T& a, const T& b) const {
    if constexpr (std::floating_point<T>) {
      if (std::isnan(b) || (a == b && std::signbit(a))) return b;
    }
    return a < b ? b : a;
  }
};

template <detail::one_of<minimum, maximum> Op, detail::real_scalar T>
struct operator_traits<Op, T> {
  static constexpr bool exact = true;
  static constexpr bool commutative = true;
  static constexpr bool selects = true;

  UPSWEEP_HOST_DEVICE static constexpr T identity() {
    return std::same_as<Op, minimum> ? detail::highest<T> : detail::lowest<T>;
  }
};

}  // namespace upsweep

#endif

#ifdef UPSWEEP_VECTOR_FORMS
template <detail::one_of<minimum, maximum> Op, class T>
struct vector_form<Op, T> {
  static constexpr bool least = std::same_as<Op, minimum>;

  template <class V>
  static HWY_INLINE V combine(V a, V b) {
    if constexpr (std::integral<T>) {
      return least ? hn::Min(a, b) : hn::Max(a, b);
    } else {  // Min and Max treat NaN and the zeros differently from one target to the next
      const auto takes_b = hn::Or(hn::IsNaN(b), least ? hn::Lt(b, a) : hn::Lt(a, b));
      return hn::IfThenElse(hn::Eq(a, b), least ? hn::Or(a, b) : hn::And(a, b),
                            hn::IfThenElse(takes_b, b, a));
    }
  }

  /// Where there is no NaN and no -0.0, every target's instruction is right.
  struct plain_floats : unencoded {
    template <class V>
    static HWY_INLINE V combine(V a, V b) {
      return least ? hn::Min(a, b) : hn::Max(a, b);
    }
  };

  /// A scan combines each float several times. So it takes them as integers that sort the same way,
  /// with NaN as the one that wins.
  struct float_keys {
    using I = hwy::MakeSigned<T>;

    template <class V, class D = hn::DFromV<V>>
    static HWY_INLINE V encode(V v) {
      const I winner = least ? hwy::LimitsMin<I>() : hwy::LimitsMax<I>();
      return hn::IfThenElse(hn::Eq(v, v), decode(v),
                            hn::BitCast(D(), hn::Set(hn::RebindToSigned<D>(), winner)));
    }

    /// Flips the magnitude bits of negative numbers.
    template <class V, class D = hn::DFromV<V>>
    static HWY_INLINE V decode(V v) {
      const auto sign = hn::BroadcastSignBit(hn::BitCast(hn::RebindToSigned<D>(), v));
      return hn::Xor(v, hn::Abs(hn::BitCast(D(), sign)));
    }

    template <class V, class D = hn::DFromV<V>>
    static HWY_INLINE V combine(V a, V b) {
      const hn::RebindToSigned<D> di;
      return hn::BitCast(D(), vector_form<Op, I>::combine(hn::BitCast(di, a), hn::BitCast(di, b)));
    }
  };
};
#endif
