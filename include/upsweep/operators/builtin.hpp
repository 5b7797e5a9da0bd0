// The built-in operators. Each takes two values of one type, the earlier on the left.
#pragma once

#include <cmath>
#include <concepts>
#include <limits>
#include <type_traits>

#include <upsweep/detail/config.hpp>
#include <upsweep/detail/times.hpp>

namespace upsweep {
namespace detail {

template <class T>
concept integer = std::integral<T> && !std::same_as<T, bool>;

/// An unsigned type in which arithmetic on T wraps. Narrower ones would be promoted to int.
template <integer T>
using wrapping_t = std::common_type_t<std::make_unsigned_t<T>, unsigned>;

template <class T>
inline constexpr T highest = std::numeric_limits<T>::has_infinity
                                 ? std::numeric_limits<T>::infinity()
                                 : std::numeric_limits<T>::max();

template <class T>
inline constexpr T lowest = std::numeric_limits<T>::has_infinity
                                ? static_cast<T>(-std::numeric_limits<T>::infinity())
                                : std::numeric_limits<T>::lowest();

}  // namespace detail

/// a + b. Signed integers wrap.
struct plus {
  UPSWEEP_ANY_CALLEE
  template <class T>
  UPSWEEP_HOST_DEVICE constexpr T operator()(const T& a, const T& b) const {
    if constexpr (detail::integer<T>) {
      using U = detail::wrapping_t<T>;
      return static_cast<T>(static_cast<U>(a) + static_cast<U>(b));
    } else {
      return static_cast<T>(a + b);
    }
  }
};

/// a * b. Signed integers wrap. A floating-point product is never fused with a later sum.
struct multiplies {
  UPSWEEP_ANY_CALLEE
  template <class T>
  UPSWEEP_HOST_DEVICE constexpr T operator()(const T& a, const T& b) const {
    if constexpr (detail::integer<T>) {
      using U = detail::wrapping_t<T>;
      return static_cast<T>(static_cast<U>(a) * static_cast<U>(b));
    } else if constexpr (std::same_as<T, bool>) {
      return a && b;
    } else {
      return static_cast<T>(detail::times(a, b));
    }
  }
};

/// The lesser value, or the earlier of two equivalent ones. For floats, IEEE 754 minimum: NaN
/// wins, and -0.0 is less than 0.0.
struct minimum {
  UPSWEEP_ANY_CALLEE
  template <class T>
  UPSWEEP_HOST_DEVICE constexpr T operator()(const T& a, const T& b) const {
    if constexpr (std::floating_point<T>) {
      if (std::isnan(b) || (a == b && std::signbit(b))) return b;
    }
    return b < a ? b : a;
  }
};

/// The greater value, or the earlier of two equivalent ones. For floats, IEEE 754 maximum: NaN
/// wins, and 0.0 is greater than -0.0.
struct maximum {
  UPSWEEP_ANY_CALLEE
  template <class T>
  UPSWEEP_HOST_DEVICE constexpr T operator()(const T& a, const T& b) const {
    if constexpr (std::floating_point<T>) {
      if (std::isnan(b) || (a == b && std::signbit(a))) return b;
    }
    return a < b ? b : a;
  }
};

/// a & b.
struct bit_and {
  UPSWEEP_ANY_CALLEE
  template <class T>
  UPSWEEP_HOST_DEVICE constexpr T operator()(const T& a, const T& b) const {
    return static_cast<T>(a & b);
  }
};

/// a | b.
struct bit_or {
  UPSWEEP_ANY_CALLEE
  template <class T>
  UPSWEEP_HOST_DEVICE constexpr T operator()(const T& a, const T& b) const {
    return static_cast<T>(a | b);
  }
};

/// a ^ b.
struct bit_xor {
  UPSWEEP_ANY_CALLEE
  template <class T>
  UPSWEEP_HOST_DEVICE constexpr T operator()(const T& a, const T& b) const {
    return static_cast<T>(a ^ b);
  }
};

/// log(exp(a) + exp(b)), without overflow.
struct log_sum_exp {
  template <std::floating_point T>
  UPSWEEP_HOST_DEVICE T operator()(const T& a, const T& b) const {
    const T gap = a == b ? T(0) : -std::fabs(a - b);  // equal infinities have no difference
    // A compiler that knew the gap would use its own exp and log1p, which round differently.
    return (a < b ? b : a) + std::log1p(std::exp(detail::opaque(gap)));
  }
};

}  // namespace upsweep
