// The counting sort, for 8-bit and 16-bit keys alone: count each value, scan the counts, and write
// each value's run.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include <upsweep/detail/parallel/team.hpp>

#include "algorithms/sorting/ranks.hpp"

namespace upsweep::sorting {

template <class Bits>
inline constexpr std::size_t possible_keys = std::size_t{1} << std::numeric_limits<Bits>::digits;

// With fewer than two keys to a count, the radix sort is faster.
template <class Bits>
inline constexpr std::size_t least_counted = 2 * possible_keys<Bits>;

template <class Bits>
void counting_sort(threads limit, integer_rank<Bits> rank, Bits* keys, std::size_t n) {
  constexpr std::size_t values = possible_keys<Bits>;
  // A thread's share: some 100 us of work, and several keys for each of its own counts.
  constexpr std::size_t least_share = std::max(std::size_t{1} << 18, 8 * values);
  const threads team = detail::team_for(limit, n, least_share);
  const std::size_t block = (n - 1) / team.count() + 1;
  std::vector<std::size_t> counts(team.count() * values);
  parallel::for_ranges(team, n, block, [&](std::size_t first, std::size_t last) {
    std::size_t* const own = &counts[first / block * values];
    const Bits flip = rank.flip;
    std::for_each(keys + first, keys + last, [=](Bits key) { ++own[key ^ flip]; });
  });

  std::size_t* const ends = counts.data();
  for (std::size_t value = 0, total = 0; value < values; ++value) {
    for (std::size_t i = value; i < counts.size(); i += values) total += counts[i];
    ends[value] = total;
  }

  parallel::for_ranges(team, n, block, [&](std::size_t first, std::size_t last) {
    constexpr std::size_t step = 32 / sizeof(Bits);  // runs overwrite the excess of those before
    Bits* const to = keys;
    const std::size_t* end = std::upper_bound(ends, ends + values, first);
    for (std::size_t i = first; i < last; i = *end++) {
      const Bits key = rank(static_cast<Bits>(end - ends));  // a rank is its own inverse
      const std::size_t stop = std::min(*end, last);
      for (; i < stop && i + step <= last; i += step) std::fill_n(to + i, step, key);
      if (i < stop) std::fill(to + i, to + stop, key);
    }
  });
}

}  // namespace upsweep::sorting
