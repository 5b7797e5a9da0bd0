// The orders of grouped scans. Each takes a group's values from left to right, and keeps only a few
// words for it, since there may be millions of groups.
//
// A fold has start(init), which makes a state and takes a null `init` for none; add(state, value);
// and total(state). It is `exact` if a state may also take a run of values by their total.
#pragma once

#include <cmath>
#include <complex>
#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>

#include <upsweep/operators/multiplies.hpp>
#include <upsweep/operators/plus.hpp>

UPSWEEP_BEGIN_OPTIONALS
namespace upsweep::order {

/// The Kahan-Babuska sum: the plain loop's sum, corrected by the sum of its rounding errors.
template <class T>
struct sum_fold {
  using value_type = T;
  static constexpr bool exact = false;

  // With this sign, an excess of 0.0 keeps a sum of -0.0, and one of -0.0 makes the identity of it.
  struct state {
    T sum;
    T excess;
  };

  static state start(const T* init) { return init ? state{*init, 0} : state{-T(0), -T(0)}; }

  static void add(state& group, T value) {
    const T sum = group.sum + value;
    const T of_value = sum - group.sum;
    T excess = ((sum - of_value) - group.sum) + (of_value - value);  // Knuth's two-sum
    if (detail::is_nan(excess)) [[unlikely]] {
      excess = -rounding_error(group.sum, value, sum);
    }
    group.sum = sum;
    group.excess += excess;
  }

  static T total(const state& group) { return group.sum - group.excess; }
};

template <class T>
struct sum_fold<std::complex<T>> {
  using value_type = std::complex<T>;
  using part = sum_fold<T>;
  static constexpr bool exact = false;

  struct state {
    typename part::state real, imag;
  };

  static state start(const value_type* init) {
    if (init == nullptr) return {part::start(nullptr), part::start(nullptr)};
    return {{init->real(), 0}, {init->imag(), 0}};
  }

  static void add(state& group, value_type value) {
    part::add(group.real, value.real());
    part::add(group.imag, value.imag());
  }

  static value_type total(const state& group) {
    return {part::total(group.real), part::total(group.imag)};
  }
};

/// The plain loop's real product, with the exponent set aside whenever it would leave the range.
template <class T>
struct product_fold {
  using value_type = T;
  using state = scaled<T>;
  static constexpr bool exact = false;

  static state start(const T* init) { return {init ? *init : 1, 0}; }

  static void add(state& group, T value) {
    const T product = times(group.mantissa, value);
    if (std::isnormal(product) || (group.mantissa == 0 && product == 0)) [[likely]] {
      group.mantissa = product;
    } else {
      group = rescaled(group, value);
    }
  }

  static T total(const state& group) {
    if (group.exponent == 0) [[likely]] {
      return group.mantissa;
    }
    // Long products mostly end where no mantissa brings them back into range.
    if (group.exponent < -far) return std::copysign(T(0), group.mantissa);
    if (group.exponent > far)
      return std::copysign(std::numeric_limits<T>::infinity(), group.mantissa);
    return scaled_total(group);
  }

 private:
  static constexpr std::int64_t far =
      2 * std::numeric_limits<T>::max_exponent + std::numeric_limits<T>::digits;

  [[gnu::noinline]] static T scaled_total(state group) { return unsplit(group); }

  /// Only a mantissa that is finite and not zero has an exponent.
  [[gnu::noinline]] static state rescaled(state group, T value) {
    const state next =
        product_algebra<T>::combine(split(group.mantissa, group.exponent), split(value));
    return {next.mantissa, std::isnormal(next.mantissa) ? next.exponent : 0};
  }
};

/// An exact operator, from its identity.
template <class T, class Op>
struct exact_fold {
  using value_type = T;
  static constexpr bool exact = true;

  struct state {
    T total;
  };

  Op op;

  static state start(const T* init) { return {init ? *init : traits_of<Op, T>::identity()}; }
  void add(state& group, const T& value) const {
    group.total = static_cast<T>(op(std::as_const(group.total), value));
  }
  static const T& total(const state& group) { return group.total; }
};

/// Any other operator, on the partials of its Order. A group's first value joins no identity, and
/// an empty state has no total.
template <class Order>
struct serial_fold {
  using value_type = typename Order::value_type;
  using state = std::optional<typename Order::partial_type>;
  static constexpr bool exact = Order::exact;

  Order order;

  state start(const value_type* init) const { return init ? state(order.lift(*init)) : state(); }

  void add(state& group, value_type value) const {
    group = join(order, group, order.lift(std::move(value)));
  }

  value_type total(const state& group) const {
    if constexpr (requires { typename Order::algebra; }) {
      return Order::algebra::lower(*group);
    } else {
      return order.lower(*group);
    }
  }
};

/// The fold with which `op`, a canonical operator, takes values of T.
template <class T, class Op>
auto choose_fold([[maybe_unused]] Op op) {
  if constexpr (exact_on<Op, T> && has_identity<Op, T>) {
    return exact_fold<T, Op>{std::move(op)};
  } else if constexpr (std::same_as<Op, plus> && std::floating_point<detail::part_t<T>>) {
    return sum_fold<detail::at_least_double_t<T>>();
  } else if constexpr (std::same_as<Op, multiplies> && std::floating_point<T>) {
    return product_fold<detail::at_least_double_t<T>>();
  } else {
    return serial_fold<order_of<T, Op>>{order::choose<T>(std::move(op))};
  }
}

template <class T, class Op>
using fold_of = decltype(order::choose_fold<T>(std::declval<canonical_t<Op, T>>()));

}  // namespace upsweep::order
UPSWEEP_END_OPTIONALS
