// Linear recurrences and Horner's rule as associative operators, for any scan, network, tree or
// collective. On floats they round and overflow as written: linear_recurrence() and polyval()
// guard against that, and are faster.
#pragma once

#include <concepts>

#include <upsweep/operators/catalogue.hpp>

namespace upsweep {
namespace detail {

/// a * y + b. Signed integers wrap.
UPSWEEP_ANY_CALLEE
template <class A, class B>
UPSWEEP_HOST_DEVICE constexpr B multiply_add(const A& a, const B& y, const B& b) {
  if constexpr (std::same_as<A, B>) {
    return plus{}(multiplies{}(a, y), b);
  } else {
    return static_cast<B>(detail::times(a, y) + b);
  }
}

}  // namespace detail

/// The map y -> a * y + b. A and B are numbers, or a square matrix and a vector.
template <class A, class B = A>
struct affine {
  A a;
  B b;

  UPSWEEP_ANY_CALLEE
  UPSWEEP_HOST_DEVICE constexpr B operator()(const B& y) const {
    return detail::multiply_add(a, y, b);
  }
  friend bool operator==(const affine&, const affine&) = default;
};

/// The map that applies `first`, then `second`.
struct compose {
  UPSWEEP_ANY_CALLEE
  template <class A, class B>
  UPSWEEP_HOST_DEVICE constexpr affine<A, B> operator()(const affine<A, B>& first,
                                                        const affine<A, B>& second) const {
    return {multiplies{}(second.a, first.a), second(first.b)};
  }
};

/// A string of digits: its value, and the product of its radices. One coefficient c of a
/// polynomial in x is {c, x}.
template <class T>
struct horner_pair {
  T value;
  T power;

  friend bool operator==(const horner_pair&, const horner_pair&) = default;
};

/// (a, x)(b, y) = (a y + b, x y): one string of digits followed by another.
struct horner {
  UPSWEEP_ANY_CALLEE
  template <class T>
  UPSWEEP_HOST_DEVICE constexpr horner_pair<T> operator()(const horner_pair<T>& high,
                                                          const horner_pair<T>& low) const {
    return {detail::multiply_add(high.value, low.power, low.value),
            multiplies{}(high.power, low.power)};
  }
};

template <detail::number T>
struct operator_traits<compose, affine<T>> {
  static constexpr bool exact = std::integral<T>;

  UPSWEEP_ANY_CALLEE
  UPSWEEP_HOST_DEVICE static constexpr affine<T> identity() { return {T(1), T(0)}; }
};

template <detail::number T>
struct operator_traits<horner, horner_pair<T>> {
  static constexpr bool exact = std::integral<T>;

  UPSWEEP_ANY_CALLEE
  UPSWEEP_HOST_DEVICE static constexpr horner_pair<T> identity() { return {T(0), T(1)}; }
};

}  // namespace upsweep
