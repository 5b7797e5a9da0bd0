// One thread's sort of items that fit its cache.
//
// Two counting passes, the lower digit first, order the items by their highest bits that vary.
// Those are many more bits than the count needs, so few items tie; ties are sorted the same way.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>

#include "algorithms/sorting/items.hpp"

namespace upsweep::sorting {

// The counts of two such digits, and the lines being written, still fit a level 2 cache.
inline constexpr int widest_digit = 11;

// Up to here, insertion is faster than clearing and scanning the counts.
inline constexpr std::size_t insertion_limit = 24;

template <class Rank, std::size_t ValueBytes>
class cached_sort {
 public:
  using bits = typename Rank::bits;
  using array = items<bits, ValueBytes>;

  /// With its scratch copy, this much fits a 512 KiB level 2 cache. Positions take 16 bits.
  static constexpr std::size_t capacity = std::min<std::size_t>((192 << 10) / array::bytes, 49152);

  cached_sort(Rank rank, array scratch) : rank_(rank), scratch_(scratch) {}

  /// Sorts `from` into `to`, which may be the same.
  void operator()(array from, array to, std::size_t n) const {
    if (n <= insertion_limit) return insert(from, to, n);
    const bits varying = varying_bits(from, n);
    if (varying == 0) return to.copy(from, n);
    const auto top = static_cast<int>(std::bit_width(varying));
    const int span = top - std::countr_zero(varying);
    const int width = std::clamp(static_cast<int>(std::bit_width(n)) - 2, 5, widest_digit);
    const int sorted = std::min(span, 2 * width);
    const digit low{top - sorted, (sorted + 1) / 2};
    const digit high{top - std::max(sorted / 2, 1), sorted / 2};  // if empty, still within the key
    count_and_move(from, to, n, low, high);
    if (low.leaves(varying)) sort_ties(to, n, low.shift);
  }

 private:
  static constexpr std::size_t line = 16;

  [[nodiscard]] bits varying_bits(array from, std::size_t n) const {
    const Rank rank = rank_;
    const bits first = rank(from.keys[0]);
    bits lanes[line] = {};
    std::size_t i = 0;
    for (; i + line <= n; i += line) {
      from.prefetch(i, simd::prefetch_distance);
      for (std::size_t k = 0; k < line; ++k) lanes[k] |= rank(from.keys[i + k]) ^ first;
    }
    bits varying = 0;
    for (; i < n; ++i) varying |= rank(from.keys[i]) ^ first;
    for (const bits lane : lanes) varying |= lane;
    return varying;
  }

  [[gnu::noinline]] void count_and_move(array from, array to, std::size_t n, digit low,
                                        digit high) const {
    const Rank rank = rank_;
    std::uint16_t low_places[1 << widest_digit];
    std::uint16_t high_places[1 << widest_digit];
    std::fill_n(low_places, low.values(), 0);
    std::fill_n(high_places, high.values(), 0);
    for (std::size_t i = 0; i < n;) {
      to.prefetch(i);
#pragma GCC unroll 2
      for (const std::size_t end = std::min(n, i + line / 2); i < end; ++i) {
        const bits order = rank(from.keys[i]);
        ++low_places[low.of(order)];
        ++high_places[high.of(order)];
      }
    }
    std::exclusive_scan(low_places, low_places + low.values(), low_places, std::uint16_t{0});
    scatter<true>(rank, low, low_places, from, n, scratch_);
    std::exclusive_scan(high_places, high_places + high.values(), high_places, std::uint16_t{0});
    scatter<true>(rank, high, high_places, scratch_, n, to);
  }

  void sort_ties(array all, std::size_t n, int shift) const {
    const auto prefix = [&, rank = rank_](std::size_t i) { return rank(all.keys[i]) >> shift; };
    for (std::size_t i = 1; i < n; ++i) {
      if (prefix(i) != prefix(i - 1)) continue;
      const std::size_t first = i - 1;
      while (i < n && prefix(i) == prefix(first)) ++i;
      (*this)(all + first, all + first, i - first);
    }
  }

  void insert(array from, array to, std::size_t n) const {
    for (std::size_t i = 0; i < n; ++i) {
      const bits key = from.keys[i];
      scratch_.set(0, key, from, i);
      std::size_t at = i;
      for (; at > 0 && rank_(key) < rank_(to.keys[at - 1]); --at) {
        to.set(at, to.keys[at - 1], to, at - 1);
      }
      to.set(at, key, scratch_, 0);
    }
  }

  Rank rank_;
  array scratch_;
};

}  // namespace upsweep::sorting
