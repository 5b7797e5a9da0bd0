// The enumeration sort, for short arrays: a key's place is the number of keys that go before it.
// That takes n^2 comparisons, but a vector of them at a time and with no branch on a key.
#include "simd/targets.hpp"

#include <algorithm>
#include <cstring>

#include "algorithms/sorting/methods.hpp"

#include "simd/each_target.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::sorting::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Loops of this many keys have no remainder, so the compiler vectorises them at -O2.
constexpr std::size_t batch = 16;

template <class Rank>
trend trend_in(Rank rank, const typename Rank::bits* keys, std::size_t n) {
  using bits = typename Rank::bits;
  const auto falls = [=](std::size_t i) HWY_ATTR { return rank(keys[i + 1]) < rank(keys[i]); };
  const bits first = falls(0);
  // All but 1 in 60 shuffled arrays turn within five keys, which is quicker to see than a batch.
  if (n > 4 && (falls(1) ^ first) + (falls(2) ^ first) + (falls(3) ^ first) != 0)
    return trend::none;
  std::size_t i = 1;
  for (; i + batch < n; i += batch) {
    bits turns = 0;
    for (std::size_t k = 0; k < batch; ++k) turns |= falls(i + k) ^ first;
    if (turns != 0) return trend::none;
  }
  for (; i + 1 < n; ++i) {
    if (falls(i) != first) return trend::none;
  }
  return first ? trend::always_falls : trend::never_falls;
}

/// Stores the places of two vectors of ranks from `first`. Of equal ranks, the earlier goes first.
template <class D, class T>
HWY_INLINE void count_before(D d, const T* ranks, std::size_t n, std::size_t first, T* places) {
  const std::size_t lanes = hn::Lanes(d);
  const auto low = hn::Load(d, ranks + first);
  const auto high = hn::Load(d, ranks + first + lanes);
  // A true comparison is -1. Each earlier key counts, unless it turns out to be greater.
  auto low_place = hn::Iota(d, static_cast<T>(first));
  auto high_place = hn::Iota(d, static_cast<T>(first + lanes));
  const auto low_index = low_place;
  const auto high_index = high_place;
  const auto greater = [&](auto a, auto b) HWY_ATTR { return hn::VecFromMask(d, hn::Gt(a, b)); };
  std::size_t j = 0;
#pragma GCC unroll 4
  for (; j < first; ++j) {
    const auto other = hn::Set(d, ranks[j]);
    low_place = hn::Add(low_place, greater(other, low));
    high_place = hn::Add(high_place, greater(other, high));
  }
  auto index = hn::Set(d, static_cast<T>(first));
  for (const std::size_t end = std::min(n, first + 2 * lanes); j < end; ++j) {
    const auto other = hn::Set(d, ranks[j]);
    const auto count = [&](auto place, auto own, auto own_index) HWY_ATTR {
      const auto earlier = greater(own_index, index);
      return hn::Sub(hn::Add(place, hn::And(earlier, greater(other, own))),
                     hn::AndNot(earlier, greater(own, other)));
    };
    low_place = count(low_place, low, low_index);
    high_place = count(high_place, high, high_index);
    index = hn::Add(index, hn::Set(d, 1));
  }
#pragma GCC unroll 4
  for (; j < n; ++j) {
    const auto other = hn::Set(d, ranks[j]);
    low_place = hn::Sub(low_place, greater(low, other));
    high_place = hn::Sub(high_place, greater(high, other));
  }
  hn::Store(low_place, d, places + first);
  hn::Store(high_place, d, places + first + lanes);
}

template <class Rank>
bool enumerate(Rank rank, typename Rank::bits* keys, std::uint32_t* origins, std::size_t n) {
  using bits = typename Rank::bits;
  using T = detail::integer_of<std::max<std::size_t>(sizeof(bits), 4), true>;
  const hn::CappedTag<T, batch / 2> d;
  // About where the radix sort overtakes it, measured with 4 and 8 lanes.
  constexpr std::size_t keys_per_lane = 32;
  constexpr std::size_t most = most_enumerated(sizeof(bits));
  static_assert(most % batch == 0);
  if (n > std::min(most, keys_per_lane * hn::Lanes(d))) return false;

  bits before[most];
  HWY_ALIGN T ranks[most];
  HWY_ALIGN T places[most];
  const auto prepare = [&](std::size_t i) HWY_ATTR {
    before[i] = keys[i];
    ranks[i] = static_cast<T>(rank(keys[i]) ^ top_bit<std::make_unsigned_t<T>>);
  };
  std::size_t i = 0;
  for (; i + batch <= n; i += batch) {
    for (std::size_t k = 0; k < batch; ++k) prepare(i + k);
  }
  if (i < n) std::fill_n(ranks + i, batch, 0);
  for (; i < n; ++i) prepare(i);

  for (i = 0; i < n; i += 2 * hn::Lanes(d)) count_before(d, ranks, n, i, places);
  for (i = 0; i < n; ++i) {
    const auto place = static_cast<std::size_t>(places[i]);
    keys[place] = before[i];
    origins[place] = static_cast<std::uint32_t>(i);
  }
  return true;
}

}  // namespace upsweep::sorting::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::sorting {

template <class Rank>
trend trend_of(Rank rank, const typename Rank::bits* keys, std::size_t n) {
  const bool all_equal =
      keys[0] == keys[n - 1] && std::memcmp(keys, keys + 1, (n - 1) * sizeof *keys) == 0;
  return all_equal ? trend::never_falls : UPSWEEP_DISPATCH(trend_in<Rank>)(rank, keys, n);
}

template <class Rank>
bool enumeration_sort(Rank rank, typename Rank::bits* keys, std::uint32_t* origins, std::size_t n) {
  return UPSWEEP_DISPATCH(enumerate<Rank>)(rank, keys, origins, n);
}

#define UPSWEEP_INSTANTIATE(Rank)                                \
  template trend trend_of(Rank, const Rank::bits*, std::size_t); \
  template bool enumeration_sort(Rank, Rank::bits*, std::uint32_t*, std::size_t);
UPSWEEP_FOR_EACH_RANK(UPSWEEP_INSTANTIATE)

}  // namespace upsweep::sorting
#endif
