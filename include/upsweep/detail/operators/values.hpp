// Which types hold which values, and conversions that change none.
#pragma once

#include <cmath>
#include <complex>
#include <concepts>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <string>
#include <type_traits>

#include <upsweep/detail/numbers.hpp>

namespace upsweep::detail {

template <class T, class V>
constexpr bool has_values_of() {
  using to = std::numeric_limits<part_t<T>>;
  using from = std::numeric_limits<part_t<V>>;
  // Only __float128 is a number with no limits, and it is the widest.
  if (!to::is_specialized || !from::is_specialized) {
    return !to::is_specialized && (complex_number<T> || !complex_number<V>);
  }
  return to::digits >= from::digits && (to::is_signed || !from::is_signed) &&
         (!to::is_integer || from::is_integer) && (complex_number<T> || !complex_number<V>);
}

/// Every value of V is a value of T.
template <class T, class V>
concept holds = std::same_as<T, V> || requires {
  requires scalar<T> && scalar<V>;
  requires has_values_of<T, V>();  // apart, or clang 14 instantiates it for any type
};

/// std::common_type, which for complex numbers widens the parts too.
template <class... Ts>
using common_t = number_of<(complex_number<Ts> || ...), std::common_type_t<part_t<Ts>...>>;

template <class... Ts>
auto holding() {
  constexpr bool integers = (any_integer<Ts> && ...);
  constexpr bool complex = (complex_number<Ts> || ...);
  using wide = std::conditional_t<integers, std::int64_t, number_of<complex, double>>;
  if constexpr ((holds<common_t<Ts...>, Ts> && ...)) {
    return std::type_identity<common_t<Ts...>>();
  } else if constexpr ((holds<wide, Ts> && ...)) {
    return std::type_identity<wide>();
  } else {
    return std::conditional<integers, int128, number_of<complex, long double>>();
  }
}

/// The common type of some numbers, widened until it holds every value of each: `int` and `float`
/// give `double`, and a 64-bit integer and a float give `long double`.
template <scalar... Ts>
using holding_t = typename decltype(holding<Ts...>())::type;

/// Whether T has this very value. Every floating-point type has NaN and the infinities.
UPSWEEP_ANY_CALLEE
template <scalar T, scalar V>
UPSWEEP_HOST_DEVICE bool fits(const V& value) {
  using limits = std::numeric_limits<T>;
  if constexpr (holds<T, V>) {
    return true;
  } else if constexpr (complex_number<V>) {
    return detail::fits<part_t<T>>(value.real()) &&
           (complex_number<T> ? detail::fits<part_t<T>>(value.imag()) : value.imag() == 0);
  } else if constexpr (complex_number<T>) {
    return detail::fits<part_t<T>>(value);
  } else if constexpr (any_integer<T> && any_integer<V>) {
    if constexpr (limits::digits >= std::numeric_limits<V>::digits) {
      return value >= V{0};
    } else {
      const auto kept = static_cast<T>(value);
      return static_cast<V>(kept) == value && (kept > T{0}) == (value > V{0});
    }
  } else if constexpr (any_integer<V>) {
    // What lies between the highest and the lowest set bit must fit the mantissa.
    auto rest = static_cast<int128>(value);
    constexpr int128 bound = int128{1} << limits::digits;
    while ((rest > bound || rest < -bound) && rest % 2 == 0) rest /= 2;
    return rest <= bound && rest >= -bound;
  } else {
    // As constants, since a device cannot call these.
    [[maybe_unused]] constexpr T most = limits::max();
    [[maybe_unused]] constexpr T normal = limits::min();
    [[maybe_unused]] constexpr T step = limits::denorm_min();
    if (is_nan(value)) return !any_integer<T>;
    if constexpr (any_integer<T>) {
      constexpr V end = 2 * static_cast<V>(int128{1} << (limits::digits - 1));
      return value >= (limits::is_signed ? -end : 0) && value < end && std::trunc(value) == value;
    } else if (value < -most || value > most) {
      const volatile V infinity = highest<V>;
      return value == infinity || value == -infinity;
    } else if (value > -normal && value < normal) {
      return detail::fits<std::int64_t>(value / step);  // a cast would underflow
    } else {
      const volatile auto kept = static_cast<T>(value);  // or -ffast-math may skip the round trip
      return static_cast<V>(kept) == value;
    }
  }
}

/// What a message calls T.
template <scalar T>
std::string number_name() {
  if constexpr (complex_number<T>) {
    return "complex " + number_name<part_t<T>>();
  } else if constexpr (std::same_as<T, bool>) {
    return "bool";
  } else if constexpr (any_integer<T>) {
    return (std::numeric_limits<T>::is_signed ? "int" : "uint") + std::to_string(8 * sizeof(T));
  } else {
    return std::same_as<T, float> ? "float" : std::same_as<T, double> ? "double" : "long double";
  }
}

/// Throws std::invalid_argument, saying that `what` is not a value of T.
template <scalar T>
[[noreturn, gnu::cold]] void refuse_inexact(const char* what) {
  throw std::invalid_argument("upsweep: " + std::string(what) + " does not fit " +
                              number_name<T>() + " exactly");
}

/// The number behind an enumerator or a proxy, where a number is wanted; otherwise `value`.
template <class T, class V>
decltype(auto) unwrapped(const V& value) {
  if constexpr (scalar<T> && !scalar<V> && requires { requires scalar<decltype(+value)>; }) {
    return +value;
  } else {
    return value;
  }
}

/// V may be given for a T: any number for another, short of dropping an imaginary part.
template <class V, class T>
concept given_as = std::convertible_to<const V&, T> ||(complex_number<T>&& scalar<V>);

/// `value` as a T. Throws std::invalid_argument, calling it `what`, if that is another number.
template <class T, given_as<T> V>
T exactly(const V& value, [[maybe_unused]] const char* what) {
  const auto& plain = detail::unwrapped<T>(value);
  if constexpr (scalar<T> && scalar<std::remove_cvref_t<decltype(plain)>>) {
    if (!detail::fits<T>(plain)) refuse_inexact<T>(what);
  }
  return static_cast<T>(plain);
}

}  // namespace upsweep::detail
