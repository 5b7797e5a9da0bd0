// A stable sort of integer and floating-point keys, alone or with values.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <memory>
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

/// Trivially copyable values, or none. Unless they have 4 or 8 bytes, there are fewer than 2^32.
struct sort_values {
  void* data = nullptr;
  std::size_t bytes = 0;
  /// Copies value `origins[i]` of `from` to place i of `to`, for each i below `n`.
  void (*gather)(void* to, const void* from, const std::uint32_t* origins, std::size_t n) = nullptr;
  void (*reverse)(void* data, std::size_t n) = nullptr;
};

template <std::size_t Bytes>
struct raw_value {
  std::byte bytes[Bytes];

  /// In parts, since a whole value might not fit the stack.
  friend void swap(raw_value& a, raw_value& b) noexcept {
    std::byte held[32];
    for (std::size_t at = 0; at < Bytes; at += sizeof held) {
      const std::size_t size = std::min(sizeof held, Bytes - at);
      std::memcpy(held, a.bytes + at, size);
      std::memcpy(a.bytes + at, b.bytes + at, size);
      std::memcpy(b.bytes + at, held, size);
    }
  }
};

template <std::size_t Bytes>
sort_values values_at(void* data) {
  using value = raw_value<Bytes>;
  const auto gather = [](void* to, const void* from, const std::uint32_t* origins, std::size_t n) {
    for (std::size_t i = 0; i < n; ++i) {
      static_cast<value*>(to)[i] = static_cast<const value*>(from)[origins[i]];
    }
  };
  const auto reverse = [](void* first, std::size_t n) {
    std::reverse(static_cast<value*>(first), static_cast<value*>(first) + n);
  };
  return {data, Bytes, gather, reverse};
}

/// Sorts `n` keys and their values. `backwards` is the sort of both arrays reversed.
void sort_arrays(threads limit, void* keys, element_type type, const sort_values& values,
                 std::size_t n, bool backwards);

template <class It>
inline constexpr bool runs_backwards = false;
template <class It>
inline constexpr bool runs_backwards<std::reverse_iterator<It>> = !runs_backwards<It>;

/// Whether the iterator walks through an array, in either direction.
template <class It>
inline constexpr bool walks_array = std::contiguous_iterator<It>;
template <class It>
inline constexpr bool walks_array<std::reverse_iterator<It>> = walks_array<It>;

/// The lowest address of `n` elements from such an iterator, for n > 0.
template <class It>
void* lowest_address(It first, std::size_t n) {
  return std::addressof(*advanced(first, runs_backwards<It> ? n - 1 : 0));
}

/// The start of a walk through `array` in the direction of `It`.
template <class It, class T>
auto begin_like(std::vector<T>& array) {
  if constexpr (runs_backwards<It>) {
    return array.rbegin();
  } else {
    return array.begin();
  }
}

/// `values` run in the same direction as the keys.
template <class It>
void sort_keys(threads limit, It first, const sort_values& values, std::size_t n) {
  using K = std::iter_value_t<It>;
  if constexpr (walks_array<It>) {
    sort_arrays(limit, detail::lowest_address(first, n), element_of<K>, values, n,
                runs_backwards<It>);
  } else {
    std::vector<K> copy(n);
    const auto alike = begin_like<It>(copy);
    std::copy(first, advanced(first, n), alike);
    detail::sort_keys(limit, alike, values, n);
    std::copy(alike, advanced(alike, n), first);
  }
}

/// Sorts the keys with their indices, and then moves the values.
template <class KeyIt, class ValueIt>
void sort_and_move(threads limit, KeyIt keys, ValueIt values, std::size_t n) {
  std::vector<std::size_t> origins(n);
  std::vector<std::iter_value_t<ValueIt>> sorted;
  sorted.reserve(n);
  auto origin = begin_like<KeyIt>(origins);
  std::iota(origin, advanced(origin, n), std::size_t{0});
  detail::sort_keys(limit, keys, values_at<sizeof(std::size_t)>(origins.data()), n);
  for (std::size_t i = 0; i < n; ++i) {
    sorted.push_back(std::ranges::iter_move(advanced(values, *origin++)));
  }
  std::move(sorted.begin(), sorted.end(), values);
}

}  // namespace detail

/// Both ranges are reversed, or neither. Otherwise a key would pair with the value at the other
/// end.
template <class Keys, class Values>
concept reversed_alike = detail::runs_backwards<std::ranges::iterator_t<Keys>>
== detail::runs_backwards<std::ranges::iterator_t<Values>>;

/// Sorts `keys` as std::stable_sort would: -0.0 and 0.0 are equal. NaNs go last, in their order.
/// Takes O(n log n) time at worst, and at most a buffer as large as the keys. If memory runs out,
/// nothing has moved.
template <output_array Keys>
requires radix_key<std::ranges::range_value_t<Keys>>
void radix_sort(threads limit, Keys&& keys) {
  const auto [first, n] = detail::span_of(keys);
  if (n > 1) detail::sort_keys(limit, first, {}, n);
}

/// The same, and moves each value with its key. Values may be of any movable type. Throws
/// std::invalid_argument if the ranges differ in size or overlap.
template <output_array Keys, output_array Values>
requires radix_key<std::ranges::range_value_t<Keys>> && reversed_alike<Keys, Values>
void radix_sort(threads limit, Keys&& keys, Values&& values) {
  using V = std::ranges::range_value_t<Values>;
  const auto [first, n] = detail::span_of(keys);
  const auto all = detail::span_of(values);
  if (all.size() != n) detail::refuse_size("the array of values", all.size(), n);
  detail::check_apart(keys, values, "the values overlap the keys");
  if (n < 2) return;
  if constexpr (detail::walks_array<decltype(all.begin())> && std::is_trivially_copyable_v<V>) {
    if (sizeof(V) == 4 || sizeof(V) == 8 || n <= UINT32_MAX) {
      void* const data = detail::lowest_address(all.begin(), n);
      return detail::sort_keys(limit, first, detail::values_at<sizeof(V)>(data), n);
    }
  }
  detail::sort_and_move(limit, first, all.begin(), n);
}

// The same calls, on the default number of threads.

template <output_array Keys>
requires radix_key<std::ranges::range_value_t<Keys>>
void radix_sort(Keys&& keys) { upsweep::radix_sort(threads(), keys); }

template <output_array Keys, output_array Values>
requires radix_key<std::ranges::range_value_t<Keys>> && reversed_alike<Keys, Values>
void radix_sort(Keys&& keys, Values&& values) { upsweep::radix_sort(threads(), keys, values); }

}  // namespace upsweep
