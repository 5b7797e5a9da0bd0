// The kinds of number, and what the language leaves awkward about them.
#pragma once

#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include <upsweep/detail/times.hpp>

namespace upsweep::detail {

template <class T, class... Options>
concept one_of = (std::same_as<T, Options> || ...);

// Whether the standard library counts this as an integer depends on the dialect.
__extension__ using int128 = __int128;

template <class T>
concept integer = std::integral<T> && !std::same_as<T, bool>;

template <class T>
concept any_integer = std::integral<T> || std::same_as<T, int128>;

template <class T>
concept complex_number =
    one_of<T, std::complex<float>, std::complex<double>, std::complex<long double>>;

template <class T>
concept number = std::is_arithmetic_v<T> || complex_number<T>;

/// A number, or the integer that holds a sum of 64-bit ones.
template <class T>
concept scalar = number<T> || any_integer<T>;

template <class T>
concept real_scalar = scalar<T> && !complex_number<T>;

template <class T>
struct part_of : std::type_identity<T> {};
template <complex_number T>
struct part_of<T> : std::type_identity<typename T::value_type> {};

/// The type of the parts of a complex T; otherwise T.
template <class T>
using part_t = typename part_of<T>::type;

template <bool Complex, class Part>
using number_of = std::conditional_t<Complex, std::complex<Part>, Part>;

template <class T>
using at_least_double_t = number_of<complex_number<T>, std::common_type_t<part_t<T>, double>>;

template <std::size_t Bytes>
using unsigned_of = std::conditional_t<
    Bytes == 1, std::uint8_t,
    std::conditional_t<Bytes == 2, std::uint16_t,
                       std::conditional_t<Bytes == 4, std::uint32_t, std::uint64_t>>>;

template <std::size_t Bytes, bool Signed>
using integer_of =
    std::conditional_t<Signed, std::make_signed_t<unsigned_of<Bytes>>, unsigned_of<Bytes>>;

/// The fixed-width type with the representation of the integer T; otherwise T.
template <class T>
using fixed_t =
    std::conditional_t<integer<T> && sizeof(T) <= 8, integer_of<sizeof(T), std::is_signed_v<T>>, T>;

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

/// std::bit_cast, for devices too.
template <class To, class From>
UPSWEEP_HOST_DEVICE To bit_cast(From value) {
  static_assert(sizeof(To) == sizeof(From));
  To result;
  std::memcpy(&result, &value, sizeof result);
  return result;
}

/// Whether `value`, or a part of it, is NaN. Reads the bits, so that -ffast-math cannot assume the
/// answer, and no comparison traps.
UPSWEEP_ANY_CALLEE
template <class T>
UPSWEEP_HOST_DEVICE bool is_nan([[maybe_unused]] const T& value) {
  if constexpr (complex_number<T>) {
    return detail::is_nan(value.real()) || detail::is_nan(value.imag());
  } else if constexpr (one_of<T, float, double>) {
    using U = unsigned_of<sizeof(T)>;
    constexpr U twice_infinity = ~U{0} << std::numeric_limits<T>::digits;
    return static_cast<U>(detail::bit_cast<U>(detail::opaque(value)) << 1) > twice_infinity;
  } else if constexpr (std::floating_point<T>) {
    return detail::is_nan(static_cast<double>(value));
  } else {
    return false;
  }
}

/// A cast from V makes a whole T. One to an aggregate could fill the first member alone.
template <class V, class T>
concept converts_to = std::convertible_to<V, T> ||
    (std::constructible_from<T, V> &&
     (!std::is_aggregate_v<T> || requires(V value) { value.operator T(); }));

}  // namespace upsweep::detail
