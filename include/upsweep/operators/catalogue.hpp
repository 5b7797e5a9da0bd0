// The catalogue of operators. The compiled kernels, the collectives' combiners, the compositor, the
// commands, the Python package and the tests all read it. docs/architecture.md shows how to add
// one.
//
// An operator's header may end with its vector form, so these lines stand outside the guard.
#include <upsweep/operators/arg_extremes.hpp>
#include <upsweep/operators/bitwise.hpp>
#include <upsweep/operators/extremes.hpp>
#include <upsweep/operators/log_sum_exp.hpp>
#include <upsweep/operators/multiplies.hpp>
#include <upsweep/operators/over.hpp>
#include <upsweep/operators/plus.hpp>
#include <upsweep/operators/skip_nan.hpp>

#ifndef UPSWEEP_OPERATORS_CATALOGUE_HPP
#define UPSWEEP_OPERATORS_CATALOGUE_HPP

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include <upsweep/detail/operators/lift.hpp>
#include <upsweep/elements/catalogue.hpp>

/// X(Arg, operator, name, aliases...) for each. It is a macro since explicit instantiations read
/// it.
// clang-format off
#define UPSWEEP_OPERATORS(X, Arg) \
  X(Arg, plus, "sum") \
  X(Arg, multiplies, "product", "prod") \
  X(Arg, skip_nan_operator<plus>, "nansum") \
  X(Arg, skip_nan_operator<multiplies>, "nanproduct", "nanprod") \
  X(Arg, minimum, "min") \
  X(Arg, maximum, "max") \
  X(Arg, bit_and, "and") \
  X(Arg, bit_or, "or") \
  X(Arg, bit_xor, "xor") \
  X(Arg, over, "over") \
  X(Arg, log_sum_exp, "logsumexp") \
  X(Arg, argmin, "argmin") \
  X(Arg, argmax, "argmax") \
  /* one line for each */
// clang-format on

namespace upsweep::detail {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define UPSWEEP_LIST(unused, Entry, ...) , Entry
#define UPSWEEP_CALL(f, Entry, ...) f(Entry{}, operator_names{__VA_ARGS__});
// NOLINTEND(bugprone-macro-parentheses)

template <class Op>
concept builtin_operator = one_of<Op UPSWEEP_OPERATORS(UPSWEEP_LIST, )>;

/// An operator's name, and then its aliases.
using operator_names = std::initializer_list<std::string_view>;

/// Calls `f(Op{}, names)` for each operator.
template <class F>
void for_each_operator(F&& f) {
  UPSWEEP_OPERATORS(UPSWEEP_CALL, f)
}

#undef UPSWEEP_LIST
#undef UPSWEEP_CALL

/// Calls `f(Op{})` with the operator of that name or alias. Returns whether there is one.
template <class F>
bool with_operator(std::string_view name, F&& f) {
  bool found = false;
  for_each_operator([&](auto op, operator_names names) {
    if (found || std::find(names.begin(), names.end(), name) == names.end()) return;
    found = true;
    f(op);
  });
  return found;
}

/// An operator of the catalogue takes elements of E.
template <class Op, class E>
concept defined_on = has_identity<Op, partial_t<Op, E>>;

}  // namespace upsweep::detail

#endif
