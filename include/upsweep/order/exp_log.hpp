// exp and log1p, free of branches and fused multiplies, so that vector lanes and devices give the
// bits that scalar code does.
#pragma once

#include <cmath>

#include <upsweep/order/arithmetic.hpp>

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

/// log(1 + x) for finite x >= 0, or NaN. It never falls as x rises: each step of the series is
/// monotonic, and the tests check the points at which k changes.
UPSWEEP_HOST_DEVICE inline double log_one_plus(double x) {
  // 1 + x = (1 + t) * 2^k with 1 + t in [sqrt(1/2), sqrt(2)).
  const std::uint64_t exponent = (to_bits(1 + x) - to_bits(0.7071067811865476)) >> fraction_bits;
  const double k = from_bits(to_bits(integer_shift) + exponent) - integer_shift;
  const double scale = from_bits(to_bits(1.0) - (exponent << fraction_bits));
  const double t = times(x, scale) - (1 - scale);
  // log(1 + t) = 2 atanh(d / 2), with d = 2t / (2 + t) in a form that has t only once.
  const double d = 1 / (0.5 + 1 / t);
  const double d2 = times(d, d);
  const double tail =
      times(d2, polynomial(d2, 0x1p-2 / 3, 0x1p-4 / 5, 0x1p-6 / 7, 0x1p-8 / 9, 0x1p-10 / 11,
                           0x1p-12 / 13, 0x1p-14 / 15, 0x1p-16 / 17, 0x1p-18 / 19, 0x1p-20 / 21));
  const double small = times(d, tail) + times(k, double{ln2_low});
  return times(k, double{ln2_high}) + (d + small);
}

// `long double` differs between platforms anyway, and so uses the C library.
inline long double select(bool condition, long double a, long double b) {
  return condition ? a : b;
}
inline long double exp_of_gap(long double x) { return std::exp(x); }
inline long double log_one_plus(long double x) { return std::log1p(x); }

}  // namespace upsweep::order
