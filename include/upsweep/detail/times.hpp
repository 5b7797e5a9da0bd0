// Products that are rounded before anything is added to them, whatever the compiler's flags.
//
// GCC and nvcc by default, and clang on request, fuse a product with a later sum wherever inlining
// brings the two together. The result then depends on the flags and on the call's surroundings.
#pragma once

#include <cmath>
#include <complex>
#include <concepts>
#include <limits>
#include <type_traits>

#include <upsweep/detail/config.hpp>

namespace upsweep::detail {

/// `value`, of whose origin a host's optimiser knows nothing. A pragma would not do: clang's
/// -ffp-contract=fast overrides it, and GCC's vectoriser fuses complex products even with that off.
template <std::floating_point T>
UPSWEEP_HOST_DEVICE T opaque(T value) {
#ifndef __CUDA_ARCH__
  if constexpr (sizeof(T) > sizeof(double)) {
    asm("" : "+m"(value));
  } else {
#if defined(__x86_64__)
    asm("" : "+x"(value));
#elif defined(__aarch64__)
    asm("" : "+w"(value));
#else
    asm("" : "+m"(value));
#endif
  }
#endif
  return value;
}

template <std::floating_point T>
UPSWEEP_HOST_DEVICE constexpr T unfused_product(T a, T b) {
  // Neither x86-64 nor AArch64 has a fused instruction for long double.
  if (__builtin_is_constant_evaluated() || sizeof(T) > sizeof(double)) return a * b;
#ifdef __CUDA_ARCH__
  if constexpr (std::same_as<T, float>) return __fmul_rn(a, b);
  if constexpr (std::same_as<T, double>) return __dmul_rn(a, b);
#endif
  return detail::opaque(a * b);
}

/// a * b. Real and complex floating-point products are never fused.
UPSWEEP_ANY_CALLEE
template <class A, class B>
UPSWEEP_HOST_DEVICE constexpr auto times(const A& a, const B& b) {
// The compiled library is built with -ffp-contract=off, and needs its loops vectorised.
#if defined(__CUDA_ARCH__) || !defined(UPSWEEP_NO_CONTRACTION)
  if constexpr (std::is_arithmetic_v<A> && std::is_arithmetic_v<B> &&
                (std::floating_point<A> || std::floating_point<B>)) {
    using T = std::common_type_t<A, B>;
    return detail::unfused_product(static_cast<T>(a), static_cast<T>(b));
  } else
#endif
  {
    return a * b;
  }
}

template <std::floating_point T>
[[gnu::always_inline]] constexpr std::complex<T> times(const T& a, const std::complex<T>& b) {
  return {detail::unfused_product(a, b.real()), detail::unfused_product(a, b.imag())};
}

template <std::floating_point T>
[[gnu::always_inline]] constexpr std::complex<T> schoolbook_product(const std::complex<T>& a,
                                                                    const std::complex<T>& b) {
  const std::complex<T> by_real = detail::times(a.real(), b);
  const std::complex<T> by_imag = detail::times(a.imag(), b);
  return {by_real.real() - by_imag.imag(), by_real.imag() + by_imag.real()};
}

/// The product of two values whose schoolbook product, `lost`, is NaN in both parts. As in C and
/// std::complex, it is infinite if a factor or a term is.
template <std::floating_point T>
[[gnu::cold]] std::complex<T> recovered_product(std::complex<T> a, std::complex<T> b,
                                                std::complex<T> lost) {
  const auto infinite = [](std::complex<T> z) {
    return std::isinf(z.real()) || std::isinf(z.imag());
  };
  const auto direction = [&](std::complex<T> z) {
    const auto part = [&](T x) {
      if (!infinite(z) && !std::isnan(x)) return x;
      return std::copysign(std::isinf(x) ? T(1) : T(0), x);
    };
    return std::complex<T>(part(z.real()), part(z.imag()));
  };
  if (!infinite(a) && !infinite(b) && !infinite(detail::times(a.real(), b)) &&
      !infinite(detail::times(a.imag(), b))) {
    return lost;
  }
  return detail::times(std::numeric_limits<T>::infinity(),
                       detail::schoolbook_product(direction(a), direction(b)));
}

template <std::floating_point T>
[[gnu::always_inline]] constexpr std::complex<T> times(const std::complex<T>& a,
                                                       const std::complex<T>& b) {
  const std::complex<T> product = detail::schoolbook_product(a, b);
  const bool lost = __builtin_isnan(product.real()) && __builtin_isnan(product.imag());
  return lost ? detail::recovered_product(a, b, product) : product;
}

}  // namespace upsweep::detail
