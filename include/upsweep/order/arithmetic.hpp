// Floating-point steps that give the same bits on a host and on a device.
#pragma once

#include <cstdint>
#include <cstring>

#include <upsweep/operators/config.hpp>

namespace upsweep::order {

/// a * b, rounded. nvcc would otherwise fuse it into the next sum; on a host, that is prevented
/// by -ffp-contract=off.
template <class T>
UPSWEEP_HOST_DEVICE T times(const T& a, const T& b) {
  return a * b;
}
#ifdef __CUDA_ARCH__
template <>
UPSWEEP_HOST_DEVICE inline float times(const float& a, const float& b) {
  return __fmul_rn(a, b);
}
template <>
UPSWEEP_HOST_DEVICE inline double times(const double& a, const double& b) {
  return __dmul_rn(a, b);
}
#endif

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
