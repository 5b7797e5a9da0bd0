// Quicksort of integers, in place. Equal integers cannot be told apart, so it need not be stable.
// One thread calls Highway's vqsort (Blacher, Giesen, Sanders and Wassenberg, 2022). Several first
// partition the keys at the quantiles of a sample, and then call it on each piece.
#include "simd/targets.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>

#include <upsweep/detail/parallel/team.hpp>
#include <upsweep/detail/simd/prefetch.hpp>

#include "algorithms/sorting/methods.hpp"

#include "simd/each_target.hpp"

#include "algorithms/sorting/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::sorting::HWY_NAMESPACE {

/// Moves the keys whose rank is below `pivot` to the front, and returns their number.
///
/// Setting a block aside from each end makes room for whole vectors to be stored on both sides.
/// Reading from the side that has less room keeps it so.
template <class Bits>
std::size_t partition_below(integer_rank<Bits> rank, Bits pivot, Bits* keys, std::size_t n) {
  using T = std::make_signed_t<Bits>;
  const key_tag<Bits> d;
  const hn::RebindToSigned<decltype(d)> compared;
  constexpr std::size_t lanes = hn::MaxLanes(d);
  constexpr std::size_t block = 4 * lanes;  // one unpredictable branch for this many keys
  const auto flip = hn::Set(d, rank.flip ^ top_bit<Bits>);
  const auto bound = hn::Set(compared, static_cast<T>(pivot ^ top_bit<Bits>));

  Bits aside[3 * block];
  Bits* unread = keys + std::min(n, block);
  Bits* unread_end = n < 2 * block ? unread : keys + n / block * block - block;
  const Bits* const aside_end = std::copy(unread_end, keys + n, std::copy(keys, unread, aside));
  Bits* left = keys;
  Bits* right = keys + n;
  const auto place = [&](auto v) HWY_ATTR {
    const auto below = hn::RebindMask(d, hn::Lt(hn::BitCast(compared, hn::Xor(v, flip)), bound));
    const auto parted = chosen_first(d, v, below);
    const std::size_t count = hn::CountTrue(d, below);
    hn::StoreU(parted, d, left);
    hn::StoreU(parted, d, right - lanes);
    left += count;
    right -= lanes - count;
  };
  while (unread != unread_end) {
    const Bits* from = unread;
    if (unread - left <= right - unread_end) {
      unread += block;
      simd::prefetch_ahead(from);
    } else {
      from = unread_end -= block;
      simd::prefetch_ahead(from, -simd::prefetch_distance);
    }
    const auto a = hn::LoadU(d, from), b = hn::LoadU(d, from + lanes);
    const auto c = hn::LoadU(d, from + 2 * lanes), e = hn::LoadU(d, from + 3 * lanes);
    place(a), place(b), place(c), place(e);
  }
  for (const Bits* key = aside; key != aside_end; ++key) {
    *(rank(*key) < pivot ? left++ : --right) = *key;
  }
  return static_cast<std::size_t>(left - keys);
}

}  // namespace upsweep::sorting::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::sorting {
namespace {

constexpr int highway = HWY_MAJOR * 10000 + HWY_MINOR * 100 + HWY_PATCH;

// Keys for each thread: 150 us or so.
constexpr std::size_t least_share = std::size_t{1} << 15;
// Several pieces to a thread even out their times. The limit keeps the sample within 4 KiB.
constexpr std::size_t pieces_per_thread = 4;
constexpr std::size_t most_pieces = 128;
constexpr std::size_t sample_size = 512;
// With fewer distinct keys in the sample, vqsort alone takes about as long as the partitions would.
constexpr std::size_t least_distinct = sample_size / 4;

template <class Bits>
void vqsort(integer_rank<Bits> rank, Bits* keys, std::size_t n) {
  const auto sort_as = [&](auto* typed) {
    const hwy::Sorter sort;
    rank.descends() ? sort(typed, n, hwy::SortDescending()) : sort(typed, n, hwy::SortAscending());
  };
  if (n < 2) return;
  rank.is_signed() ? sort_as(reinterpret_cast<std::make_signed_t<Bits>*>(keys)) : sort_as(keys);
}

/// Stores the lowest rank of each piece. Returns false if partitioning would not pay.
template <class Bits>
[[gnu::noinline]] bool choose_pivots(integer_rank<Bits> rank, const Bits* keys, std::size_t n,
                                     Bits* pivots, std::size_t pieces) {
  Bits sample[sample_size];
  for (std::size_t i = 0; i < sample_size; ++i) sample[i] = rank(keys[sample_index(i, n)]);
  vqsort(integer_rank<Bits>{0}, sample, sample_size);
  const auto quantile = [&](std::size_t piece) { return sample[piece * sample_size / pieces]; };
  for (std::size_t piece = 1; piece < pieces; ++piece) {
    // A key that fills a piece gets it alone, and vqsort then only reads that piece.
    const bool repeats = quantile(piece) == quantile(piece - 1);
    pivots[piece] = quantile(piece) + (repeats && quantile(piece) != detail::highest<Bits>);
  }
  return std::unique(sample, sample + sample_size) >= sample + least_distinct;
}

template <class Bits>
void sort_in_pieces(threads team, integer_rank<Bits> rank, Bits* keys, std::size_t n) {
  const std::size_t pieces = std::min(std::bit_ceil(team.count() * pieces_per_thread), most_pieces);
  Bits pivots[most_pieces];
  if (!choose_pivots(rank, keys, n, pivots, pieces)) return vqsort(rank, keys, n);
  std::size_t starts[most_pieces + 1];
  starts[0] = 0;
  starts[pieces] = n;
  const auto partition = UPSWEEP_DISPATCH(partition_below<Bits>);
  for (std::size_t span = pieces; span > 1; span /= 2) {
    parallel::for_ranges(team, pieces, span, [&](std::size_t low, std::size_t high) {
      const std::size_t middle = (low + high) / 2;
      starts[middle] = starts[low] + partition(rank, pivots[middle], keys + starts[low],
                                               starts[high] - starts[low]);
    });
  }
  parallel::for_ranges(team, pieces, 1, [&](std::size_t piece, std::size_t next) {
    vqsort(rank, keys + starts[piece], starts[next] - starts[piece]);
  });
}

}  // namespace

bool quicksort_suits(std::size_t n, std::size_t key_bytes) {
  // Without vectors, vqsort is a heapsort. On NEON before Highway 1.3 it loads and stores up to a
  // vector past the keys, which may fault or undo another thread's store.
  if (simd::isa_index() == static_cast<int>(isa::scalar)) return false;
  if (!HWY_ARCH_X86 && highway < 10300) return false;
  // Before 1.0.5 each call asks the system for a seed, which takes as long as sorting 100 keys.
  constexpr bool early = highway < 10005;
  // It partitions 16-bit keys slowly. Beyond these lengths the radix sort was faster, on AVX2.
  constexpr std::size_t most_narrow = early ? 256 : 1024;
  return (!early || n > most_enumerated(key_bytes)) && (key_bytes > 2 || n <= most_narrow);
}

template <class Bits>
void quicksort(threads limit, integer_rank<Bits> rank, Bits* keys, std::size_t n) {
  if constexpr (sizeof(Bits) > 2) {
    const threads team = detail::team_for(limit, n, least_share);
    if (team.count() > 1) return sort_in_pieces(team, rank, keys, n);
  }
  vqsort(rank, keys, n);
}

template void quicksort(threads, integer_rank<std::uint16_t>, std::uint16_t*, std::size_t);
template void quicksort(threads, integer_rank<std::uint32_t>, std::uint32_t*, std::size_t);
template void quicksort(threads, integer_rank<std::uint64_t>, std::uint64_t*, std::size_t);

}  // namespace upsweep::sorting
#endif
