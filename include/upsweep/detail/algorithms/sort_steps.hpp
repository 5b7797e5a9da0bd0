// Connects any ranges to the sort in the compiled library, which takes arrays of keys and of bytes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <iterator>
#include <memory>
#include <numeric>
#include <ranges>
#include <type_traits>
#include <utility>
#include <vector>

#include <upsweep/algorithms/sort_types.hpp>
#include <upsweep/detail/memory/page_allocator.hpp>
#include <upsweep/detail/memory/room.hpp>
#include <upsweep/detail/parallel/team.hpp>
#include <upsweep/detail/scan/checks.hpp>
#include <upsweep/detail/simd/prefetch.hpp>
#include <upsweep/elements/catalogue.hpp>

namespace upsweep::detail {

/// Values that move as bytes, or none. Unless they have 4 or 8 bytes, there are fewer than 2^32.
struct sort_values {
  void* data = nullptr;
  std::size_t bytes = 0;
  /// Copies value `origins[i]` of `from` to place i of `to`, for each i below `n`.
  void (*gather)(void* to, const void* from, const std::uint32_t* origins, std::size_t n) = nullptr;
  void (*reverse)(void* data, std::size_t n) = nullptr;
};

/// Sorts `n` keys and their values. `backwards` is the sort of both arrays reversed, which is the
/// stable sort in descending order.
void sort_arrays(threads limit, void* keys, element_type type, const sort_values& values,
                 std::size_t n, bool backwards);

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

// A gather asks for each value this many turns early: about the misses that a core keeps in flight.
inline constexpr std::size_t gather_ahead = 32;

template <class T>
[[gnu::always_inline]] inline void prefetch_value(const T& value) {
  simd::prefetch_ahead(std::addressof(value), 0);
  simd::prefetch_ahead(std::addressof(value), std::min(sizeof(T) - 1, simd::cache_line));
}

template <std::size_t Bytes>
sort_values values_at(void* data) {
  using value = raw_value<Bytes>;
  const auto gather = [](void* to, const void* from, const std::uint32_t* origins, std::size_t n) {
    const auto* const values = static_cast<const value*>(from);
    for (std::size_t i = 0; i < n; ++i) {
      if (i + gather_ahead < n) detail::prefetch_value(values[origins[i + gather_ahead]]);
      static_cast<value*>(to)[i] = values[origins[i]];
    }
  };
  const auto reverse = [](void* first, std::size_t n) {
    std::reverse(static_cast<value*>(first), static_cast<value*>(first) + n);
  };
  return {data, Bytes, gather, reverse};
}

/// The elements can change places as bytes. So can a std::pair of numbers, although its assignment
/// is not trivial.
template <class It, class V = std::iter_value_t<It>>
concept moves_as_bytes = std::contiguous_iterator<It> &&
    (std::is_trivially_copyable_v<V> ||
     (std::is_trivially_copy_constructible_v<V> && std::is_trivially_destructible_v<V>));

/// `n` elements from `it`, by an iterator that does not run backwards. A stable sort of them is the
/// stable sort from `it` in the other order.
template <class It>
auto forwards(It it, std::size_t n) {
  if constexpr (is_reverse_iterator<It>) {
    return detail::forwards(advanced(it, n).base(), n);
  } else {
    return it;
  }
}

template <class K>
auto key_number() {
  if constexpr (std::is_enum_v<K>) {
    return key_number<std::underlying_type_t<K>>();
  } else {
    return std::conditional_t<std::same_as<K, bool>, std::uint8_t, K>();
  }
}

/// The number that the library sorts for a key of K.
template <class K>
using key_number_t = decltype(key_number<K>());

/// Calls `body(first, last)` on runs that cover `n` elements. A short call stays inline.
template <class Body>
void for_key_runs(threads limit, std::size_t n, const Body& body) {
  constexpr std::size_t grain = std::size_t{1} << 16;  // 100 us or so
  n <= grain ? body(std::size_t{0}, n) : parallel::for_ranges(limit, n, grain, body);
}

/// The keys of `n` elements, in an array of their own.
template <class K>
class key_copy {
 public:
  template <class It, class Projection>
  key_copy(threads limit, It it, std::size_t n, const Projection& key_of) : keys_(n), size_(n) {
    detail::for_key_runs(limit, n, [&, to = keys_.data()](std::size_t first, std::size_t last) {
      for (It from = advanced(it, first); first < last; ++first, ++from) {
        to[first] = static_cast<number>(static_cast<K>(std::invoke(key_of, *from)));
      }
    });
  }

  void sort(threads limit, const sort_values& values, bool backwards) {
    sort_arrays(limit, keys_.data(), element_of<number>, values, size_, backwards);
  }

  template <class It>
  void write(It to) {
    for (std::size_t i = 0; i < size_; ++i, ++to) *to = static_cast<K>(keys_.data()[i]);
  }

 private:
  using number = key_number_t<K>;

  room<number, 1024> keys_;
  std::size_t size_;
};

/// Calls `sort(values)` with the indices of `n` elements as its values, and then `use(origins)`.
template <class Sort, class Use>
void sort_indices(threads limit, std::size_t n, const Sort& sort, const Use& use) {
  const auto run = [&]<class Index>(Index) {
    room<Index, 1024> memory(n);
    Index* const origins = memory.data();
    detail::for_key_runs(limit, n, [origins](std::size_t first, std::size_t last) {
      std::iota(origins + first, origins + last, static_cast<Index>(first));
    });
    sort(values_at<sizeof(Index)>(origins));
    use(origins);
  };
  n <= UINT32_MAX ? run(std::uint32_t{}) : run(std::uint64_t{});
}

/// Has `sort(values)`, which sorts `n` keys, put the elements from `it` in the same order. Those
/// that are more than bytes follow their indices, on one thread.
template <class It, class Sort>
void sort_along(threads limit, It it, std::size_t n, const Sort& sort) {
  using V = std::iter_value_t<It>;
  if constexpr (moves_as_bytes<It>) {
    if (sizeof(V) == 4 || sizeof(V) == 8 || n <= UINT32_MAX) {
      return sort(values_at<sizeof(V)>(std::to_address(it)));
    }
  }
  std::vector<V, page_allocator<V>> sorted;
  sorted.reserve(n);
  detail::sort_indices(limit, n, sort, [&](const auto* origins) {
    for (std::size_t i = 0; i < n; ++i) {
      if constexpr (std::contiguous_iterator<It>) {
        if (i + gather_ahead < n) detail::prefetch_value(*advanced(it, origins[i + gather_ahead]));
      }
      sorted.push_back(std::ranges::iter_move(advanced(it, origins[i])));
    }
  });
  std::move(sorted.begin(), sorted.end(), it);
}

/// Sorts the keys from `it` where they are, or else by way of a copy.
template <class It>
void sort_keys(threads limit, It it, const sort_values& values, std::size_t n, bool backwards) {
  using K = std::iter_value_t<It>;
  if constexpr (std::contiguous_iterator<It>) {
    sort_arrays(limit, std::to_address(it), element_of<key_number_t<K>>, values, n, backwards);
  } else {
    key_copy<K> keys(threads(1), it, n, std::identity());
    keys.sort(limit, values, backwards);
    keys.write(it);
  }
}

/// Whether sorting `R` in `order` leaves its forwards() in descending order.
template <class R>
bool falls(sort_order order) {
  return runs_backwards<begin_t<R>> != (order == descending);
}

}  // namespace upsweep::detail
