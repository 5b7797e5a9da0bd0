// Floating-point steps that give the same bits on a host and on a device.
#pragma once

#include <cstdint>

#include <upsweep/detail/numbers.hpp>

namespace upsweep::order {

using detail::times;

inline constexpr int fraction_bits = 52;
inline constexpr std::int64_t exponent_bias = 1023;

UPSWEEP_HOST_DEVICE inline auto to_bits(double value) {
  return detail::bit_cast<std::uint64_t>(value);
}

UPSWEEP_HOST_DEVICE inline auto from_bits(std::uint64_t bits) {
  return detail::bit_cast<double>(bits);
}

/// 2 to the power `exponent`, which must be in [-1022, 1023].
UPSWEEP_HOST_DEVICE inline double power_of_two(std::int64_t exponent) {
  return from_bits(static_cast<std::uint64_t>(exponent + exponent_bias) << fraction_bits);
}

}  // namespace upsweep::order
