// A stable radix sort of integer and floating-point keys, alone or with values.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <numeric>
#include <ranges>
#include <type_traits>
#include <utility>
#include <vector>

#include <upsweep/detail/scan/checks.hpp>
#include <upsweep/elements/catalogue.hpp>
#include <upsweep/parallel/threads.hpp>

namespace upsweep {

/// What radix_sort() can order: integers of up to 64 bits, float and double.
template <class T>
concept radix_key = (detail::integer<T> && sizeof(T) <= 8) || detail::one_of<T, float, double>;

namespace detail {

/// Sorts `n` keys, and values of `value_bytes`, which is 0, 4 or 8.
void sort_arrays(threads limit, void* keys, element_type type, void* values,
                 std::size_t value_bytes, std::size_t n);

template <class It>
inline constexpr bool runs_backwards = false;
template <class It>
inline constexpr bool runs_backwards<std::reverse_iterator<It>> = !runs_backwards<It>;

template <class Keys>
void sort_keys(threads limit, Keys& keys, void* values, std::size_t value_bytes) {
  using K = std::ranges::range_value_t<Keys>;
  const auto all = span_of(keys);
  if constexpr (std::ranges::contiguous_range<Keys>) {
    sort_arrays(limit, std::ranges::data(keys), element_of<K>, values, value_bytes, all.size());
  } else {
    std::vector<K> copy(all.begin(), all.end());
    sort_keys(limit, copy, values, value_bytes);
    std::copy(copy.begin(), copy.end(), all.begin());
  }
}

}  // namespace detail

/// Both ranges are reversed, or neither. Otherwise a key would pair with the value at the other
/// end.
template <class Keys, class Values>
concept reversed_alike = detail::runs_backwards<std::ranges::iterator_t<Keys>>
== detail::runs_backwards<std::ranges::iterator_t<Values>>;

/// Sorts `keys` as std::stable_sort would: -0.0 and 0.0 are equal. NaNs go last, in their order.
/// Takes linear time, and a buffer as large as the keys. All memory is allocated before any moves.
template <output_array Keys>
requires radix_key<std::ranges::range_value_t<Keys>>
void radix_sort(threads limit, Keys&& keys) { detail::sort_keys(limit, keys, nullptr, 0); }

/// The same, and moves each value with its key. Values may be of any movable type. Throws
/// std::invalid_argument if the ranges differ in size or overlap.
template <output_array Keys, output_array Values>
requires radix_key<std::ranges::range_value_t<Keys>> && reversed_alike<Keys, Values>
void radix_sort(threads limit, Keys&& keys, Values&& values) {
  using V = std::ranges::range_value_t<Values>;
  const std::size_t n = detail::span_of(keys).size();
  const auto all = detail::span_of(values);
  if (all.size() != n) detail::refuse_size("the array of values", all.size(), n);
  detail::check_apart(keys, values, "the values overlap the keys");
  if constexpr (std::ranges::contiguous_range<Values> && std::is_trivially_copyable_v<V> &&
                (sizeof(V) == 4 || sizeof(V) == 8)) {
    detail::sort_keys(limit, keys, std::ranges::data(values), sizeof(V));
  } else {  // other values move once the permutation is known
    std::vector<std::size_t> origins(n);
    std::iota(origins.begin(), origins.end(), std::size_t{0});
    std::vector<V> sorted;
    sorted.reserve(n);
    detail::sort_keys(limit, keys, origins.data(), sizeof(std::size_t));
    for (const std::size_t i : origins) {
      sorted.push_back(std::ranges::iter_move(detail::advanced(all.begin(), i)));
    }
    std::move(sorted.begin(), sorted.end(), all.begin());
  }
}

// The same calls, on the default number of threads.

template <output_array Keys>
requires radix_key<std::ranges::range_value_t<Keys>>
void radix_sort(Keys&& keys) { upsweep::radix_sort(threads(), keys); }

template <output_array Keys, output_array Values>
requires radix_key<std::ranges::range_value_t<Keys>> && reversed_alike<Keys, Values>
void radix_sort(Keys&& keys, Values&& values) { upsweep::radix_sort(threads(), keys, values); }

}  // namespace upsweep
