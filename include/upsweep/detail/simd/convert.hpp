// Vector kernels that move numbers between a caller's array and a scan's buffer.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <upsweep/operators/traits.hpp>

namespace upsweep::simd {

template <std::size_t Bytes>
using unsigned_of = std::conditional_t<
    Bytes == 1, std::uint8_t,
    std::conditional_t<Bytes == 2, std::uint16_t,
                       std::conditional_t<Bytes == 4, std::uint32_t, std::uint64_t>>>;

/// The fixed-width type with the representation of the integer T; otherwise T.
template <class T>
using fixed_t = std::conditional_t<
    std::integral<T>,
    std::conditional_t<std::is_signed_v<T>, std::make_signed_t<unsigned_of<sizeof(T)>>,
                       unsigned_of<sizeof(T)>>,
    T>;

/// The conversions that are compiled. Integers convert to `uint32_t` or `uint64_t`, which stand
/// for the signed types too.
template <class From, class To>
concept convertible = (std::integral<From> && sizeof(From) <= sizeof(To) &&
                       detail::one_of<To, std::uint32_t, std::uint64_t>) ||
                      (detail::one_of<From, float, double> && detail::one_of<To, float, double>);

/// to[i] = from[i], or from[-i] if `backwards`, for i in [0, n).
template <class From, class To>
void load_converted(const From* from, To* to, std::size_t n, bool backwards);

/// to[i] = from[i], or to[-i] if `backwards`, for i in [0, n). With `bypass_cache`, whole cache
/// lines are written with non-temporal stores. From is To, or `double` to `float`.
template <class From, class To>
void store_converted(const From* from, To* to, std::size_t n, bool backwards, bool bypass_cache);

}  // namespace upsweep::simd
