// The (value, flag) operator, which makes any scan, network or collective a segmented one.
#pragma once

#include <upsweep/operators/catalogue.hpp>

namespace upsweep {

/// A value, and whether a segment starts with it.
template <class T>
struct flagged {
  T value;
  bool head;

  friend bool operator==(const flagged&, const flagged&) = default;
};

/// An operator that starts afresh at each head. Made by segmented().
template <class Op>
struct segmented_operator {
  Op op;

  UPSWEEP_ANY_CALLEE
  template <class T>
  UPSWEEP_HOST_DEVICE constexpr flagged<T> operator()(const flagged<T>& a,
                                                      const flagged<T>& b) const {
    if (b.head) return b;
    return {static_cast<T>(op(a.value, b.value)), a.head};
  }
};

/// `op` on flagged values. It is associative if `op` is, never commutes, and never calls `op` on
/// values of two segments.
template <class Op = plus>
UPSWEEP_HOST_DEVICE constexpr segmented_operator<Op> segmented(Op op = {}) {
  return {static_cast<Op&&>(op)};
}

template <class Op, class T>
struct operator_traits<segmented_operator<Op>, flagged<T>> {
  static constexpr bool exact = exact_on<Op, T>;

  UPSWEEP_ANY_CALLEE
  UPSWEEP_HOST_DEVICE static constexpr flagged<T> identity() requires has_identity<Op, T> {
    return {traits_of<Op, T>::identity(), false};
  }
};

}  // namespace upsweep
