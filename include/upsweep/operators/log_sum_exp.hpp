// Log-sum-exp: sums of numbers that are held as their logarithms. Its vector kernel is the order's
// own arithmetic, on a block in each lane.
#ifndef UPSWEEP_OPERATORS_LOG_SUM_EXP_HPP
#define UPSWEEP_OPERATORS_LOG_SUM_EXP_HPP

#include <cmath>

#include <upsweep/operators/traits.hpp>
#include <upsweep/order/exp_log.hpp>
#include <upsweep/order/nested.hpp>

namespace upsweep {

/// log(exp(a) + exp(b)), without overflow.
struct log_sum_exp {
  template <std::floating_point T>
  UPSWEEP_HOST_DEVICE T operator()(const T& a, const T& b) const {
    if (std::isnan(a)) return a;  // a sum of two NaNs has whichever the compiler put first
    const T gap = a == b ? T(0) : -std::fabs(a - b);  // equal infinities have no difference
    // A compiler that knew the gap would use its own exp and log1p, which round differently.
    return (a < b ? b : a) + std::log1p(std::exp(detail::opaque(gap)));
  }
};

namespace order {

/// While the peak stays, every step is monotonic in `rest`. A new peak adds at least 1 / n of the
/// total, which is more than rounding can take away.
template <class T>
struct log_sum_algebra {
  using value_type = T;

  /// peak + log(1 + rest): the largest input, and the others' weight beside it.
  struct partial_type {
    T peak;
    T rest;
  };
  using block_type = serial_block<partial_type>;

  UPSWEEP_HOST_DEVICE static partial_type lift(T value) { return {value, 0}; }
  UPSWEEP_HOST_DEVICE static partial_type tidy(partial_type partial) { return partial; }

  UPSWEEP_ANY_CALLEE
  UPSWEEP_HOST_DEVICE static T lower(const partial_type& partial) {
    const T sum = partial.peak + log_one_plus(partial.rest);
    return select(partial.rest == 0, partial.peak, sum);
  }

  /// The lesser peak's weight beside the greater. This is the costly half of combine(), and needs
  /// only the peaks, which are a running maximum.
  UPSWEEP_ANY_CALLEE
  UPSWEEP_HOST_DEVICE static T weigh(T a, T b) {
    const T gap = select(b > a, a, b) - select(b > a, b, a);
    return exp_of_gap(select(a == b, T(0), gap));  // inf - inf is no gap
  }

  UPSWEEP_ANY_CALLEE
  UPSWEEP_HOST_DEVICE static partial_type merge(partial_type a, partial_type b, T weight) {
    const bool rises = b.peak > a.peak;
    return {select(rises, b.peak, a.peak),
            select(rises, b.rest, a.rest) + times(1 + select(rises, a.rest, b.rest), weight)};
  }

  UPSWEEP_HOST_DEVICE static partial_type combine(partial_type a, partial_type b) {
    return merge(a, b, weigh(a.peak, b.peak));
  }
};

using log_sum = nested<log_sum_algebra<double>>;

}  // namespace order

template <std::floating_point T>
struct operator_traits<log_sum_exp, T> {
  static constexpr bool commutative = true;
  static constexpr bool costly = true;
  using order_type = order::nested<order::log_sum_algebra<detail::at_least_double_t<T>>>;

  UPSWEEP_HOST_DEVICE static constexpr T identity() { return detail::lowest<T>; }
};

}  // namespace upsweep

#endif
