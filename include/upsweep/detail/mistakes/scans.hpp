// What can be wrong with the arguments of a scan or a reduction, and how to say so.
#pragma once

#include <concepts>
#include <ranges>
#include <type_traits>

#include <upsweep/detail/mistakes/explain.hpp>
#include <upsweep/detail/operators/calculation.hpp>

namespace upsweep::detail {

/// What is wrong with scanning elements of In to Out. An Init of `void` is none.
template <class In, class Out, class Op, class Init>
constexpr mistake in_calculation() {
  if constexpr (calculates<Op, In, Out, Init>) {
    return mistake::none;
  } else if constexpr (scalar<Op> || one_of<Op, In, Out>) {
    return mistake::init_and_operator;
  } else {
    using T = calculation_t<In, Out, Op, Init>;
    if constexpr (!converts_to<const partial_t<Op, In>&, T>) {
      return mistake::element_type;
    } else if constexpr (operator_on<combine_t<Op>, T>) {
      return operator_on<Init, T> ? mistake::init_and_operator : mistake::init_type;
    } else if constexpr (std::invocable<const Op&, const T&, const T&>) {
      return mistake::operator_shape;
    } else {
      return std::invocable<Op&, const T&, const T&> ? mistake::mutable_operator
                                                     : mistake::operator_shape;
    }
  }
}

template <class A>
using operator_argument_t = std::conditional_t<is<A, absent>, plus, std::decay_t<A>>;

template <class A>
using init_argument_t = std::conditional_t<is<A, absent>, void, std::remove_cvref_t<A>>;

/// The same from a scan's last two arguments: (op, init), or if it is exclusive (init, op).
template <bool Exclusive, class In, class Out, class P, class Q>
constexpr mistake in_last_arguments() {
  if constexpr (!Exclusive) {
    return in_calculation<In, Out, operator_argument_t<P>, init_argument_t<Q>>();
  } else if constexpr (is<P, absent>) {
    return mistake::missing_init;
  } else {
    return in_calculation<In, Out, operator_argument_t<Q>, init_argument_t<P>>();
  }
}

/// (x, y, ...) on ranges.
template <bool Exclusive>
struct range_call {
  template <class X, class Y, class P = absent, class Q = absent, class...>
  static constexpr mistake check() {
    if constexpr (!input_array<X>) {
      return in_range<X>();
    } else if constexpr (!input_array<Y>) {
      return in_range<Y>();
    } else if constexpr (!output_array<Y>) {
      return mistake::const_output;
    } else {
      return in_last_arguments<Exclusive, std::ranges::range_value_t<X>,
                               std::ranges::range_value_t<Y>, P, Q>();
    }
  }
};

/// The same, or (x, y, axis, ...) on shaped arrays.
template <bool Exclusive>
struct scan_call {
  template <class X, class Y, class P, class Q = absent, class R = absent, class...>
  static constexpr mistake check() {
    if constexpr (is<Y, axis>) {
      return mistake::missing_output;
    } else if constexpr (is<Q, axis> || is<R, axis>) {
      return mistake::missing_axis;
    } else if constexpr (!is<P, axis>) {
      constexpr mistake found = range_call<Exclusive>::template check<X, Y, P, Q>();
      return found == mistake::not_flat ? mistake::missing_axis : found;
    } else if constexpr (!shaped_array<X> || !shaped_array<Y>) {
      return mistake::no_strides;
    } else if constexpr (!shaped_output<Y>) {
      return mistake::const_output;
    } else {
      return in_last_arguments<Exclusive, shaped_value_t<X>, shaped_value_t<Y>, Q, R>();
    }
  }
};

/// (x, op, init).
struct reduce_call {
  template <class X, class P, class Q, class...>
  static constexpr mistake check() {
    if constexpr (!input_array<X>) {
      return in_range<X>();
    } else if constexpr (is<P, axis>) {
      return mistake::not_flat;
    } else {
      using In = std::ranges::range_value_t<X>;
      using Op = operator_argument_t<P>;
      return in_calculation<In, total_t<In, Op, init_argument_t<Q>>, Op, init_argument_t<Q>>();
    }
  }
};

/// (x, parts, y, ...), where `Parts<P>::value` says whether a P can divide `x`.
template <template <class> class Parts, bool Exclusive>
struct parted_call {
  template <class X, class P, class... Rest>
  static constexpr mistake check() {
    if constexpr (Parts<std::remove_cvref_t<P>>::value) {
      return range_call<Exclusive>::template check<X, Rest...>();
    } else {
      return mistake::second_argument;
    }
  }
};

}  // namespace upsweep::detail

#define UPSWEEP_EXPLAIN_OPERATOR(name, Call)                                                  \
  UPSWEEP_EXPLAIN(name, Call, init_and_operator,                                              \
                  "the operator and the initial value are out of place: inclusive scans and " \
                  "reductions take (op, init), and exclusive scans take (init, op)")          \
  UPSWEEP_EXPLAIN(name, Call, mutable_operator,                                               \
                  "the operator must be callable as const, since threads share it: drop "     \
                  "mutable, or make operator() const")                                        \
  UPSWEEP_EXPLAIN(name, Call, operator_shape,                                                 \
                  "the operator must be copyable, take two values of the type that is "       \
                  "accumulated, and return one. To change each element first, use "           \
                  "upsweep::transformed(x, f)")                                               \
  UPSWEEP_EXPLAIN(name, Call, init_type,                                                      \
                  "the initial value does not convert to the type that is accumulated")

/// For a call with an input, an output and an operator.
#define UPSWEEP_EXPLAIN_SCAN(name, Call)                                                          \
  UPSWEEP_EXPLAIN_RANGES(name, Call)                                                              \
  UPSWEEP_EXPLAIN_OPERATOR(name, Call)                                                            \
  UPSWEEP_EXPLAIN(name, Call, const_output,                                                       \
                  "the output is const or read-only. Are the arguments swapped? The input comes " \
                  "first, then the output")                                                       \
  UPSWEEP_EXPLAIN(name, Call, missing_output,                                                     \
                  "the output is missing: it comes before the operator and the initial value. "   \
                  "To scan in place, pass the input again")                                       \
  UPSWEEP_EXPLAIN(name, Call, element_type,                                                       \
                  "the elements of the input do not convert to those of the output: use "         \
                  "upsweep::transformed(x, f)")

#define UPSWEEP_EXPLAIN_AXIS(name, Call)                                                          \
  UPSWEEP_EXPLAIN(name, Call, missing_axis,                                                       \
                  "an array with a shape needs an axis: pass upsweep::axis(k) straight after "    \
                  "the output")                                                                   \
  UPSWEEP_EXPLAIN(name, Call, no_strides,                                                         \
                  "a scan along an axis needs arrays with a shape and strides in memory: wrap a " \
                  "flat container in upsweep::strided, and call eval() on an Eigen expression")
