// The order of log-sum-exp. It has its own exp and log1p, free of branches and fused multiplies,
// so that vector lanes and devices give the bits that scalar code does.
#pragma once

#include <upsweep/order/arithmetic.hpp>
#include <upsweep/order/tiled.hpp>

namespace upsweep::order {

// ln 2 in two parts. The first has 32 bits, so a small integer multiple of it is exact.
inline constexpr double ln2_high = 0x1.62e42feep-1;
inline constexpr double ln2_low = 0x1.a39ef35793c76p-33;

// Adding this rounds a small number to an integer, and leaves that in the low bits.
inline constexpr double integer_shift = 0x1.8p52;

/// `condition ? a : b`, in a form that a compiler does not turn back into a branch.
UPSWEEP_HOST_DEVICE inline double select(bool condition, double a, double b) {
  const std::uint64_t mask = -static_cast<std::uint64_t>(condition);
  return from_bits((to_bits(a) & mask) | (to_bits(b) & ~mask));
}

/// c + x * (rest[0] + x * (rest[1] + ...)).
template <class... Rest>
UPSWEEP_HOST_DEVICE double polynomial(double x, double c, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return c;
  } else {
    return c + times(x, polynomial(x, rest...));
  }
}

/// exp(x) for x <= 0 or NaN, and 0 where that would be subnormal.
UPSWEEP_HOST_DEVICE inline double exp_of_gap(double x) {
  constexpr double least = -708;
  const double bounded = select(x < least, least, x);
  const double shifted = times(bounded, 1.4426950408889634) + integer_shift;
  const double k = shifted - integer_shift;
  const double r = (bounded - times(k, double{ln2_high})) - times(k, double{ln2_low});
  // Taylor's series for |r| <= ln(2) / 2, as even and odd terms to halve the chain.
  const double r2 = times(r, r);
  const double even =
      polynomial(r2, 1. / 2, 1. / 24, 1. / 720, 1. / 40320, 1. / 3628800, 1. / 479001600);
  const double odd =
      polynomial(r2, 1. / 6, 1. / 120, 1. / 5040, 1. / 362880, 1. / 39916800, 1. / 6227020800);
  const double series = 1 + (r + times(r2, even + times(r, odd)));
  const double scale = from_bits((to_bits(shifted) + exponent_bias) << fraction_bits);
  return select(x < least, 0, times(series, scale));
}

/// log(1 + x) for finite x >= 0, or NaN.
UPSWEEP_HOST_DEVICE inline double log_one_plus(double x) {
  const double u = 1 + x;
  const double lost = (x - (u - 1)) / u;
  // u = f * 2^k with f in [sqrt(1/2), sqrt(2)), and log f = 2 atanh(s).
  const std::uint64_t exponent = (to_bits(u) - to_bits(0.7071067811865476)) >> fraction_bits;
  const double f = from_bits(to_bits(u) - (exponent << fraction_bits));
  const double k = from_bits(to_bits(integer_shift) + exponent) - integer_shift;
  const double s = (f - 1) / (f + 1);
  const double s2 = times(s, s);
  const double tail = times(s2, polynomial(s2, 2. / 3, 2. / 5, 2. / 7, 2. / 9, 2. / 11, 2. / 13,
                                           2. / 15, 2. / 17, 2. / 19, 2. / 21));
  const double small = times(s, tail) + (lost + times(k, double{ln2_low}));
  return times(k, double{ln2_high}) + ((s + s) + small);
}

struct log_sum_algebra {
  using value_type = double;

  /// peak + log(1 + rest): the largest input, and the others' weight beside it.
  struct partial_type {
    double peak;
    double rest;
  };
  using block_type = serial_block<partial_type>;

  UPSWEEP_HOST_DEVICE static partial_type lift(double value) { return {value, 0}; }

  UPSWEEP_HOST_DEVICE static double lower(const partial_type& partial) {
    const double sum = partial.peak + log_one_plus(partial.rest);
    return select(partial.rest == 0, partial.peak, sum);
  }

  UPSWEEP_HOST_DEVICE static partial_type combine(partial_type a, partial_type b) {
    const bool rises = b.peak > a.peak;
    const double peak = select(rises, b.peak, a.peak);
    const double gap = select(rises, a.peak, b.peak) - peak;
    const double weight = exp_of_gap(select(a.peak == b.peak, 0, gap));  // inf - inf is no gap
    return {peak, select(rises, b.rest, a.rest) + times(1 + select(rises, a.rest, b.rest), weight)};
  }
};

using log_sum = tiled<log_sum_algebra>;

}  // namespace upsweep::order
