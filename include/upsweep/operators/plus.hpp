// Sums.
#ifndef UPSWEEP_OPERATORS_PLUS_HPP
#define UPSWEEP_OPERATORS_PLUS_HPP

#include <functional>

#include <upsweep/operators/traits.hpp>
#include <upsweep/order/sum.hpp>

namespace upsweep {

/// a + b. Signed integers wrap.
struct plus {
  UPSWEEP_ANY_CALLEE
  template <class T>
  UPSWEEP_HOST_DEVICE constexpr T operator()(const T& a, const T& b) const {
    if constexpr (detail::integer<T>) {
      using U = detail::wrapping_t<T>;
      return static_cast<T>(static_cast<U>(a) + static_cast<U>(b));
    } else {
      return static_cast<T>(a + b);
    }
  }
};

template <detail::scalar T>
struct operator_traits<plus, T> {
  static constexpr bool exact = detail::any_integer<T>;
  static constexpr bool commutative = true;
  static constexpr bool wraps = true;
  static constexpr bool grows = true;
  using order_type = order::sum<T>;

  UPSWEEP_ANY_CALLEE
  UPSWEEP_HOST_DEVICE static constexpr T identity() { return T(0); }

  static constexpr T inverse(const T& value) requires(!std::same_as<T, bool>) {
    if constexpr (detail::integer<T>) {
      return static_cast<T>(0 - static_cast<detail::wrapping_t<T>>(value));
    } else {
      return static_cast<T>(detail::times(value, static_cast<T>(-1)));
    }
  }
};

template <>
struct detail::own_operator<std::plus> : std::type_identity<plus> {};

}  // namespace upsweep

#endif

#ifdef UPSWEEP_VECTOR_FORMS
template <class T>
struct vector_form<plus, T> {
  using lane = detail::part_t<T>;

  template <class V>
  static HWY_INLINE V combine(V a, V b) {
    return hn::Add(a, b);
  }

  template <class V>
  static HWY_INLINE V neutral() {
    return hn::Set(hn::DFromV<V>(), -hn::TFromV<V>(0));
  }
};
#endif
