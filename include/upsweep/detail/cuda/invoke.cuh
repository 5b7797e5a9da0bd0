// Calling an operator on a device.
//
// The wrappers in `operators` also serve host-only types, so they switch off nvcc's check that what
// they call exists on the device. Such a call would be dropped without a word. probe() repeats each
// wrapper's calls where the check is on, and is compiled but never run.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>

#include <upsweep/detail/cuda/platform.cuh>
#include <upsweep/operators/affine.hpp>
#include <upsweep/operators/catalogue.hpp>
#include <upsweep/operators/segmented.hpp>
#include <upsweep/operators/small_matrix.hpp>

namespace upsweep::cuda::detail {

using namespace upsweep::detail;

// A class, so that each overload can see all the others.
struct device_calls {
  template <class Op, class T>
  UPSWEEP_DEVICE static void probe(const Op& op, const T& x) {
    if constexpr (!std::is_class_v<T> || !builtin_operator<Op>) {
      static_cast<void>(op(x, x));
    } else if constexpr (std::same_as<Op, plus>) {
      static_cast<void>(static_cast<T>(x + x));
    } else if constexpr (std::same_as<Op, multiplies>) {
      static_cast<void>(static_cast<T>(x * x));
    } else if constexpr (one_of<Op, minimum, maximum>) {
      static_cast<void>(x < x);  // NOLINT(misc-redundant-expression)
    } else if constexpr (std::same_as<Op, bit_and>) {
      static_cast<void>(x & x);  // NOLINT(misc-redundant-expression)
    } else if constexpr (std::same_as<Op, bit_or>) {
      static_cast<void>(x | x);  // NOLINT(misc-redundant-expression)
    } else {
      static_cast<void>(x ^ x);  // NOLINT(misc-redundant-expression)
    }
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
