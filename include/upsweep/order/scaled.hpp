// A float with its exponent kept apart, so that a partial product neither overflows nor underflows.
#pragma once

#include <cmath>
#include <complex>
#include <concepts>
#include <cstdint>

#include <upsweep/order/arithmetic.hpp>

namespace upsweep::order {

/// mantissa * 2^exponent. After split(), the mantissa's magnitude is in [0.5, 1) (for a complex
/// one, that of its larger part), unless it is zero, infinite or NaN.
template <class T>
struct scaled {
  T mantissa;
  std::int64_t exponent;
};

/// value * 2^exponent, exactly.
template <std::floating_point T>
UPSWEEP_HOST_DEVICE scaled<T> split(T value, std::int64_t exponent = 0) {
  if constexpr (std::same_as<T, double>) {  // what frexp does to a normal number, without the call
    const std::uint64_t bits = to_bits(value);
    const auto field = static_cast<std::int64_t>((bits >> fraction_bits) & 0x7ff);
    if (field != 0 && field != 0x7ff) {
      const std::int64_t shift = field - (exponent_bias - 1);
      return {from_bits(bits - (static_cast<std::uint64_t>(shift) << fraction_bits)),
              exponent + shift};
    }
  }
  if (value == 0 || !std::isfinite(value)) return {value, 0};
  int shift = 0;
  const T mantissa = std::frexp(value, &shift);
  return {mantissa, exponent + shift};
}

/// The nearest T: zero or infinite beyond its range.
template <std::floating_point T>
UPSWEEP_HOST_DEVICE T unsplit(const scaled<T>& value) {
  const std::int64_t exponent = value.exponent;
  if constexpr (std::same_as<T, double>) {
    if (exponent > -exponent_bias && exponent <= exponent_bias) {
      return times(value.mantissa, power_of_two(exponent));
    }
    if (exponent < -2100 || exponent > 2100) {  // beyond the reach of any mantissa: spare the call
      if (value.mantissa == 0 || !std::isfinite(value.mantissa)) return value.mantissa;
      return std::copysign(exponent < 0 ? 0 : HUGE_VAL, value.mantissa);
    }
  }
  constexpr std::int64_t far = 1 << 20;  // beyond any format's range, and within an int's
  const std::int64_t clamped = exponent < -far ? -far : exponent > far ? far : exponent;
  return std::ldexp(value.mantissa, static_cast<int>(clamped));
}

template <class T>
std::complex<T> unsplit(const scaled<std::complex<T>>& value) {
  return {unsplit(scaled<T>{value.mantissa.real(), value.exponent}),
          unsplit(scaled<T>{value.mantissa.imag(), value.exponent})};
}

template <class T>
scaled<std::complex<T>> split(const std::complex<T>& value, std::int64_t exponent = 0) {
  const T real = std::fabs(value.real()), imag = std::fabs(value.imag());
  const std::int64_t shift = split(real > imag ? real : imag).exponent;
  return {unsplit(scaled<std::complex<T>>{value, -shift}), exponent + shift};
}

}  // namespace upsweep::order
