// The bitwise operators.
#ifndef UPSWEEP_OPERATORS_BITWISE_HPP
#define UPSWEEP_OPERATORS_BITWISE_HPP

#include <functional>

#include <upsweep/operators/traits.hpp>

namespace upsweep {

/// a & b.
struct bit_and {
  UPSWEEP_ANY_CALLEE
  template <class T>
  UPSWEEP_HOST_DEVICE constexpr T operator()(const T& a, const T& b) const {
    return static_cast<T>(a & b);
  }
};

/// a | b.
struct bit_or {
  UPSWEEP_ANY_CALLEE
  template <class T>
  UPSWEEP_HOST_DEVICE constexpr T operator()(const T& a, const T& b) const {
    return static_cast<T>(a | b);
  }
};

/// a ^ b.
struct bit_xor {
  UPSWEEP_ANY_CALLEE
  template <class T>
  UPSWEEP_HOST_DEVICE constexpr T operator()(const T& a, const T& b) const {
    return static_cast<T>(a ^ b);
  }
};

template <detail::one_of<bit_and, bit_or, bit_xor> Op, detail::any_integer T>
struct operator_traits<Op, T> {
  static constexpr bool exact = true;
  static constexpr bool commutative = true;
  static constexpr bool wraps = true;

  UPSWEEP_HOST_DEVICE static constexpr T identity() {
    return static_cast<T>(std::same_as<Op, bit_and> ? -1 : 0);
  }
  static constexpr T inverse(const T& value) requires std::same_as<Op, bit_xor> { return value; }
};

template <>
struct detail::own_operator<std::bit_and> : std::type_identity<bit_and> {};
template <>
struct detail::own_operator<std::bit_or> : std::type_identity<bit_or> {};
template <>
struct detail::own_operator<std::bit_xor> : std::type_identity<bit_xor> {};

}  // namespace upsweep

#endif

#ifdef UPSWEEP_VECTOR_FORMS
template <detail::one_of<bit_and, bit_or, bit_xor> Op, class T>
struct vector_form<Op, T> {
  template <class V>
  static HWY_INLINE V combine(V a, V b) {
    if constexpr (std::same_as<Op, bit_and>) return hn::And(a, b);
    return std::same_as<Op, bit_or> ? hn::Or(a, b) : hn::Xor(a, b);
  }
};
#endif
