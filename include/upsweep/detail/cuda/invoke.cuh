// Calling an operator on a device.
//
// The wrappers in `operators` also serve host-only types, so they switch off nvcc's check that what
// they call exists on the device. Such a call would be dropped without a word. The probes repeat
// each wrapper's calls where the check is on, and are compiled but never run.
#pragma once

#include <cstddef>
#include <type_traits>

#include <upsweep/detail/cuda/platform.cuh>
#include <upsweep/operators/affine.hpp>
#include <upsweep/operators/catalogue.hpp>
#include <upsweep/operators/segmented.hpp>
#include <upsweep/operators/small_matrix.hpp>

namespace upsweep::cuda::detail {

using namespace upsweep::detail;

/// Stands in for a user's T, so that whichever of its operators is used is called with the check
/// on.
template <class T>
struct operand {
  T x;

  UPSWEEP_DEVICE operand operator+(const operand& b) const { return {static_cast<T>(x + b.x)}; }
  UPSWEEP_DEVICE operand operator*(const operand& b) const { return {static_cast<T>(x * b.x)}; }
  UPSWEEP_DEVICE operand operator&(const operand& b) const { return {static_cast<T>(x & b.x)}; }
  UPSWEEP_DEVICE operand operator|(const operand& b) const { return {static_cast<T>(x | b.x)}; }
  UPSWEEP_DEVICE operand operator^(const operand& b) const { return {static_cast<T>(x ^ b.x)}; }
  UPSWEEP_DEVICE bool operator<(const operand& b) const { return static_cast<bool>(x < b.x); }
};

template <class T>
concept users_class = std::is_class_v<T> && !catalogued<T>;

/// T, with an operand in place of the user's class that it is or, for an Op that takes only a
/// Holder of its own, that it holds.
template <class Op, class T>
struct probed : std::conditional<users_class<T> && operator_on<Op, operand<T>>, operand<T>, T> {};
template <class Op, template <class> class Holder, users_class T>
requires(!operator_on<Op, operand<Holder<T>>>) struct probed<Op, Holder<T>> {
  using type = Holder<operand<T>>;
};

// A class, so that each overload can see all the others.
struct device_calls {
  template <class T, class Op, class E, class Own = bare_t<Op>>
  UPSWEEP_DEVICE static void probe_lift(const E& x) {
    if constexpr (lifts_by_index<Op, E>) {
      static_cast<void>(static_cast<T>(Own::lift(static_cast<widened_t<E>>(x), 0)));
    } else if constexpr (lifts<Op, E>) {
      static_cast<void>(static_cast<T>(Own::lift(static_cast<widened_t<E>>(x))));
    } else {
      static_cast<void>(static_cast<T>(x));
    }
    if constexpr (adaptor<Own> && lifts<Op, E>) {  // which may call on what it adapts
      probe_lift<partial_t<typename Own::combines_as, E>, typename Own::combines_as>(x);
      if constexpr (has_identity<Op, T>) static_cast<void>(traits_of<Op, T>::identity());
    }
  }

  template <class Out, class Op, class T>
  UPSWEEP_DEVICE static void probe_lower(const T& x) {
    if constexpr (lowers_to<Op, T, Out>) {
      static_cast<void>(static_cast<Out>(bare_t<Op>::lower(x)));
    } else {
      static_cast<void>(static_cast<Out>(x));
    }
  }

  template <class Op, class T>
  UPSWEEP_DEVICE static void probe(const Op& op, const T& x) {
    using As = typename std::conditional_t<builtin_operator<Op>, probed<Op, T>,
                                           std::type_identity<T>>::type;
    static_cast<void>(op(reinterpret_cast<const As&>(x), reinterpret_cast<const As&>(x)));
  }

  template <class Op, class T>
  UPSWEEP_DEVICE static void probe(const exact_operator<Op>& wrapper, const T& x) {
    probe(wrapper.op, x);
  }

  template <class Op, class T>
  UPSWEEP_DEVICE static void probe(const segmented_operator<Op>& wrapper, const flagged<T>& x) {
    probe(wrapper.op, x.value);
  }

  template <builtin_operator Op, class T, std::size_t Rows, std::size_t Columns>
  UPSWEEP_DEVICE static void probe(const Op& op, const small_matrix<T, Rows, Columns>& x) {
    probe(op, x.values[0]);
    probe(plus{}, x.values[0]);
  }

  template <class A, class B>
  UPSWEEP_DEVICE static void probe(const compose&, const affine<A, B>& x) {
    probe(multiplies{}, x.a);
    probe(plus{}, x.b);
    static_cast<void>(x.a * x.b);
  }

  template <class T>
  UPSWEEP_DEVICE static void probe(const horner&, const horner_pair<T>& x) {
    probe(multiplies{}, x.value);
    probe(plus{}, x.value);
  }
};

/// op(a, b), or a compiler's error if any part of that is host code.
template <class Op, class T>
UPSWEEP_DEVICE T invoke(const Op& op, const T& a, const T& b) {
  // Checked here because the host's compiler cannot see into a __device__ lambda.
  static_assert(operator_on<Op, T>, "upsweep: the operator must take two values and give a third");
  if (false) device_calls::probe(op, a);  // NOLINT(readability-simplify-boolean-expr)
  return static_cast<T>(op(a, b));
}

}  // namespace upsweep::cuda::detail
