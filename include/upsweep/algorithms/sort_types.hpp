// What the sorts take.
#pragma once

#include <concepts>
#include <iterator>
#include <ranges>
#include <type_traits>

#include <upsweep/detail/numbers.hpp>
#include <upsweep/scan/views.hpp>

namespace upsweep {

/// Either way, elements with equal keys keep their order, and NaN is the greatest key.
enum sort_order { ascending, descending };

/// What radix_sort() can order: integers and enums of up to 64 bits, bool, float and double.
template <class T>
concept radix_key =
    ((std::integral<T> || std::is_enum_v<T>)&&sizeof(T) <= 8) || detail::one_of<T, float, double>;

namespace detail {

template <class It>
inline constexpr bool runs_backwards = false;
template <class It>
inline constexpr bool runs_backwards<std::reverse_iterator<It>> = !runs_backwards<It>;

template <class R, class Projection>
using projected_t =
    std::remove_cvref_t<std::invoke_result_t<const Projection&, std::ranges::range_reference_t<R>>>;

template <class R>
concept index_output = output_array<R> && integer<std::ranges::range_value_t<R>>;

}  // namespace detail

/// A pointer to a member, or a function, that gives a key for each element of R.
template <class Projection, class R>
concept key_projection = !input_array<Projection> && radix_key<detail::projected_t<R, Projection>>;

/// Both ranges are reversed, or neither. Otherwise a key would pair with the value at the other
/// end.
template <class Keys, class Values>
concept reversed_alike = detail::runs_backwards<std::ranges::iterator_t<Keys>>
== detail::runs_backwards<std::ranges::iterator_t<Values>>;

}  // namespace upsweep
