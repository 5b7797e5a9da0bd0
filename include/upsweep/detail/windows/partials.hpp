// What sliding_reduce accumulates in: an algebra, as order::tiled has.
#pragma once

#include <concepts>
#include <utility>

#include <upsweep/operators/log_sum_exp.hpp>
#include <upsweep/operators/multiplies.hpp>
#include <upsweep/operators/plus.hpp>
#include <upsweep/order/tiled.hpp>

namespace upsweep::detail {

/// A window may be of any length, so every partial is tidied.
template <class Algebra>
struct tidied : Algebra {
  using typename Algebra::partial_type;

  static partial_type combine(const partial_type& a, const partial_type& b) {
    return Algebra::tidy(Algebra::combine(a, b));
  }
};

/// For `op`, a canonical operator on values of T. A sum of `float` would drift over a long window,
/// so it uses `double`. Products and log-sum-exp have a scan's partials: a plain suffix could
/// overflow where the window's product does not.
template <class T, class Op>
auto window_partials([[maybe_unused]] Op op) {
  if constexpr (!std::floating_point<part_t<T>> || !one_of<Op, plus, multiplies, log_sum_exp>) {
    return order::plain_algebra<T, Op>{std::move(op)};
  } else if constexpr (std::same_as<Op, plus>) {
    return order::plain_algebra<at_least_double_t<T>, plus>{};
  } else if constexpr (complex_number<T>) {
    return order::order_of<T, Op>{};
  } else {
    return tidied<typename order::order_of<T, Op>::algebra>{};
  }
}

}  // namespace upsweep::detail
