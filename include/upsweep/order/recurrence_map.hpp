// What a stretch of the recurrence y = a * y + b does to the state that enters it.
#pragma once

#include <cmath>

#include <upsweep/order/arithmetic.hpp>

namespace upsweep::order::recurrence {

/// The greater value, or `b` if either is NaN.
template <class T>
UPSWEEP_HOST_DEVICE T larger(T a, T b) {
  return a > b ? a : b;
}

/// A product of coefficients: whole + rest, times 2^-1022 if `deep`.
///
/// Near 1 or -1, `whole` is that number and `rest` the difference. Rounding the product itself
/// would repeat one error in every stretch of a slow decay, which the loop does not. Elsewhere
/// `whole` is 0. `deep` keeps a product that underflows although a large state times it does not.
struct gain {
  double whole = 1;
  double rest = 0;
  bool deep = false;

  /// gain * y + offset.
  [[nodiscard]] UPSWEEP_HOST_DEVICE double apply(double y, double offset) const {
    const double part = times(rest, y);
    if (deep) return times(part, 0x1p-1022) + offset;
    return whole == 0 ? part + offset : times(whole, y) + (part + offset);
  }

  /// |gain| * size.
  [[nodiscard]] UPSWEEP_HOST_DEVICE double scale(double size) const {
    const double part = times(std::fabs(whole + rest), size);
    return deep ? times(part, 0x1p-1022) : part;
  }
};

UPSWEEP_HOST_DEVICE inline gain then(const gain& first, const gain& second) {
  const double left = first.whole + first.rest;
  const double right = second.whole + second.rest;
  if (first.whole != 0 && second.whole != 0) {
    const double whole = times(first.whole, second.whole);
    const double rest = times(first.whole, second.rest) + times(first.rest, right);
    return std::fabs(rest) < 0.5 ? gain{whole, rest} : gain{0, whole + rest};
  }
  if (first.deep && second.deep) return {0, 0, true};
  const double product = times(left, right);
  if (first.deep || second.deep) return {0, product, true};
  if (std::fabs(product) < 0x1p-1022) {
    return {0, times(times(left, 0x1p511), times(right, 0x1p511)), true};
  }
  return {0, product};
}

/// The state between two runs, with two gauges of how far its error may have been amplified.
struct state {
  double value;
  double growth;  // the largest product of the coefficients from any earlier point up to here
  double term;    // the magnitude of the largest of the terms whose sum is `value`
};

UPSWEEP_HOST_DEVICE inline state start(double initial) { return {initial, 1, std::fabs(initial)}; }

/// y -> factor * y + from_zero.value. The default changes nothing.
struct map {
  gain factor;
  state from_zero = {0, 1, 0};

  UPSWEEP_HOST_DEVICE state operator()(const state& before) const {
    return {factor.apply(before.value, from_zero.value),
            larger(factor.scale(before.growth), from_zero.growth),
            larger(factor.scale(before.term), from_zero.term)};
  }
};

UPSWEEP_HOST_DEVICE inline map then(const map& first, const map& second) {
  return {then(first.factor, second.factor), second(first.from_zero)};
}

}  // namespace upsweep::order::recurrence
