// Floating-point steps that give the same bits on a host and on a device.
#pragma once

#include <cstdint>
#include <cstring>

#include <upsweep/detail/times.hpp>

namespace upsweep::order {

using detail::times;

inline constexpr int fraction_bits = 52;
inline constexpr std::int64_t exponent_bias = 1023;

UPSWEEP_HOST_DEVICE inline std::uint64_t to_bits(double value) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

UPSWEEP_HOST_DEVICE inline double from_bits(std::uint64_t bits) {
  double value = 0;
  std::memcpy(&value, &bits, sizeof bits);
  return value;
}

/// 2 to the power `exponent`, which must be in [-1022, 1023].
UPSWEEP_HOST_DEVICE inline double power_of_two(std::int64_t exponent) {
  return from_bits(static_cast<std::uint64_t>(exponent + exponent_bias) << fraction_bits);
}

}  // namespace upsweep::order
