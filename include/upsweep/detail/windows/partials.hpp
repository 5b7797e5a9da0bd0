// What sliding_reduce accumulates in: an algebra, as order::tiled has.
#pragma once

#include <concepts>
#include <utility>

#include <upsweep/operators/log_sum_exp.hpp>
#include <upsweep/operators/multiplies.hpp>
#include <upsweep/operators/plus.hpp>
#include <upsweep/order/folds.hpp>
#include <upsweep/order/tiled.hpp>

namespace upsweep::detail {

/// A real product, with the exponent set aside only when it would leave the range.
template <class T>
struct window_product {
  using fold = order::product_fold<T>;
  using value_type = T;
  using partial_type = typename fold::state;

  static partial_type lift(T value) { return fold::start(&value); }
  static T lower(const partial_type& partial) { return fold::total(partial); }
  static partial_type combine(partial_type a, const partial_type& b) {
    a.exponent += b.exponent;
    fold::add(a, b.mantissa);
    return a;
  }
};

/// For `op`, a canonical operator on values of T. A sum of `float` would drift over a long window,
/// so it uses `double`. A plain suffix could overflow where the window's product does not.
/// Log-sum-exp has a scan's partials, whose bits do not depend on the C library.
template <class T, class Op>
auto window_partials([[maybe_unused]] Op op) {
  if constexpr (!std::floating_point<part_t<T>> || !one_of<Op, plus, multiplies, log_sum_exp>) {
    return order::plain_algebra<T, Op>{std::move(op)};
  } else if constexpr (std::same_as<Op, plus>) {
    return order::plain_algebra<at_least_double_t<T>, plus>{};
  } else if constexpr (std::same_as<Op, log_sum_exp>) {
    return order::log_sum_algebra<at_least_double_t<T>>{};
  } else if constexpr (complex_number<T>) {
    return order::product<at_least_double_t<T>>{};
  } else {
    return window_product<at_least_double_t<T>>{};
  }
}

}  // namespace upsweep::detail
