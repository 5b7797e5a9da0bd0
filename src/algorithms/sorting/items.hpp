// What the radix sort moves: keys as unsigned bits, and values as bytes.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <upsweep/detail/simd/prefetch.hpp>

#include "algorithms/sorting/ranks.hpp"

namespace upsweep::sorting {

/// `width` bits of a rank, from bit `shift` up.
struct digit {
  int shift;
  int width;

  [[nodiscard]] std::size_t values() const { return std::size_t{1} << width; }
  [[nodiscard]] std::size_t of(std::uint64_t rank) const { return rank >> shift & (values() - 1); }
  /// Whether any of the bits in `varying` is lower than the digit.
  [[nodiscard]] bool leaves(std::uint64_t varying) const {
    return std::countr_zero(varying) < shift;
  }
};

/// Pointers into parallel arrays of keys and values.
template <class Bits, std::size_t ValueBytes>
struct items {
  static constexpr std::size_t bytes = sizeof(Bits) + ValueBytes;

  Bits* keys;
  std::byte* values;

  items operator+(std::size_t i) const { return {keys + i, values + i * ValueBytes}; }

  /// Item `i` becomes item `j` of `from`, whose key is `key`.
  void set(std::size_t i, Bits key, items from, std::size_t j) const {
    keys[i] = key;
    if constexpr (ValueBytes > 0) {
      std::memcpy(values + i * ValueBytes, from.values + j * ValueBytes, ValueBytes);
    }
  }

  void copy(items from, std::size_t n) const {
    if (keys == from.keys) return;
    std::memcpy(keys, from.keys, n * sizeof(Bits));
    if constexpr (ValueBytes > 0) std::memcpy(values, from.values, n * ValueBytes);
  }

  /// Asks for the cache lines `ahead` bytes after item `i`.
  [[gnu::always_inline]] void prefetch(std::size_t i, std::ptrdiff_t ahead = 0) const {
    simd::prefetch_ahead(keys + i, ahead);
    if constexpr (ValueBytes > 0) simd::prefetch_ahead(values + i * ValueBytes, ahead);
  }
};

/// A counting sort's last pass: moves each item to the next place of its digit's bucket. Unless
/// `to` is `Cached` it prefetches, since no hardware prefetcher follows so many streams.
template <bool Cached, class Rank, class Place, class Items>
[[gnu::noinline]] void scatter(Rank rank, digit by, Place* places, Items from, std::size_t n,
                               Items to) {
#pragma GCC unroll 4
  for (std::size_t i = 0; i < n; ++i) {
    const auto key = from.keys[i];
    const std::size_t place = places[by.of(rank(key))]++;
    to.set(place, key, from, i);
    if constexpr (!Cached) to.prefetch(place, simd::cache_line);
  }
}

}  // namespace upsweep::sorting
