// Chooses a sort. All give the same result, so the choice is only one of speed:
//
//   already in order, or in reverse         nothing, or a reversal
//   short                                   enumeration
//   keys alone, 8 or 16 bits and many       counting
//   keys alone, but even 64-bit integers    quicksort
//   otherwise                               radix, with indices in place of other-sized values
#include <upsweep/algorithms/radix_sort.hpp>

#include <bit>
#include <bitset>
#include <numeric>

#include <upsweep/detail/memory/room.hpp>
#include <upsweep/detail/parallel/team.hpp>

#include "algorithms/sorting/counting_sort.hpp"
#include "algorithms/sorting/methods.hpp"

namespace upsweep::sorting {
namespace {

using detail::sort_values;

/// Whether a sample of the keys seldom agrees in its highest bits that vary. The radix sort then
/// needs few passes, and for 64-bit integers is about twice as fast as the quicksort.
[[gnu::noinline]] bool evenly_spread(const std::uint64_t* keys, std::size_t n) {
  constexpr std::size_t most_samples = 256;
  constexpr std::size_t cells_per_sample = 16;  // so 1 in 32 uniform keys finds its cell taken
  const std::size_t samples = std::clamp<std::size_t>(std::bit_floor(n / 64), 16, most_samples);
  const auto sample = [&](std::size_t i) { return keys[sample_index(i, n)]; };
  std::uint64_t varying = 1;
  for (std::size_t i = 1; i < samples; ++i) varying |= sample(i) ^ sample(0);
  const int shift = 64 - std::countr_zero(samples * cells_per_sample);
  std::bitset<most_samples * cells_per_sample> taken;
  std::size_t clashes = 0;
  for (std::size_t i = 0; i < samples; ++i) {
    auto cell = taken[sample(i) << std::countl_zero(varying) >> shift];
    clashes += static_cast<bool>(cell);
    cell = true;
  }
  return clashes <= samples / 8;
}

/// Returns false, with nothing done, if the enumeration or the radix sort would be faster.
template <class Rank, class Bits>
bool sort_alone(threads limit, Rank rank, Bits* keys, std::size_t n) {
  if constexpr (sizeof(Bits) <= 2) {
    if (n >= least_counted<Bits>) return counting_sort(limit, rank, keys, n), true;
  }
  if constexpr (std::is_same_v<Rank, integer_rank<std::uint64_t>>) {
    if (n > most_enumerated(sizeof *keys) && evenly_spread(keys, n)) {
      return sort_by_digits(limit, rank, keys, nullptr, 0, n), true;
    }
  }
  if constexpr (sizeof(Bits) >= 2) {
    if (quicksort_suits(n, sizeof(Bits))) return quicksort(limit, rank, keys, n), true;
  }
  return false;
}

/// Value i becomes the one that was at `origins[i]`, by way of `spare`.
void permute(threads limit, const sort_values& values, const std::uint32_t* origins,
             std::byte* spare, std::size_t n) {
  constexpr std::size_t bytes_at_once = std::size_t{1} << 19;  // 100 us or so
  auto* const home = static_cast<std::byte*>(values.data);
  const std::size_t bytes = values.bytes;
  if (n * bytes <= bytes_at_once) {
    values.gather(spare, home, origins, n);
    std::memcpy(home, spare, n * bytes);
    return;
  }
  const std::size_t grain = bytes_at_once / bytes + 1;
  parallel::for_ranges(limit, n, grain, [&](std::size_t first, std::size_t last) {
    values.gather(spare + first * bytes, home, origins + first, last - first);
  });
  parallel::for_ranges(limit, n, grain, [&](std::size_t first, std::size_t last) {
    std::memcpy(home + first * bytes, spare + first * bytes, (last - first) * bytes);
  });
}

template <class Rank, class Bits>
[[gnu::noinline]] bool sort_short(Rank rank, Bits* keys, const sort_values& values, std::size_t n) {
  detail::room<std::byte, stack_bytes> spare(n * values.bytes);
  std::uint32_t origins[most_enumerated(sizeof *keys)];
  if (!enumeration_sort(rank, keys, origins, n)) return false;
  if (values.bytes > 0) permute(threads(1), values, origins, spare.data(), n);
  return true;
}

template <class Rank, class Bits>
[[gnu::noinline]] void sort_indices(threads limit, Rank rank, Bits* keys, const sort_values& values,
                                    std::size_t n) {
  const simd::scratch_buffer memory(n * (values.bytes + sizeof(std::uint32_t)));
  auto* const origins = reinterpret_cast<std::uint32_t*>(memory.data());
  std::iota(origins, origins + n, 0U);
  sort_by_digits(limit, rank, keys, origins, sizeof *origins, n);
  permute(limit, values, origins, memory.data() + n * sizeof *origins, n);
}

template <class Rank>
void sort_by(threads limit, Rank rank, void* array, const sort_values& values, std::size_t n) {
  auto* const keys = static_cast<typename Rank::bits*>(array);
  const trend found = trend_of(rank, keys, n);
  if (found == trend::never_falls) return;
  if (found == trend::always_falls) {  // so no two are equal
    std::reverse(keys, keys + n);
    if (values.bytes > 0) values.reverse(values.data, n);
    return;
  }
  if (values.bytes == 0 && sort_alone(limit, rank, keys, n)) return;
  if (n <= most_enumerated(sizeof *keys) && sort_short(rank, keys, values, n)) return;
  if (values.bytes == 0 || values.bytes == 4 || values.bytes == 8) {
    return sort_by_digits(limit, rank, keys, values.data, values.bytes, n);
  }
  sort_indices(limit, rank, keys, values, n);
}

}  // namespace
}  // namespace upsweep::sorting

namespace upsweep::detail {

void sort_arrays(threads limit, void* keys, element_type type, const sort_values& values,
                 std::size_t n, bool backwards) {
  with_element(type, [&]<class Key>(Key) {
    // A stable sort from the back is a stable descending sort from the front.
    if constexpr (radix_key<Key>) {
      sorting::sort_by(limit, sorting::rank_for<Key>(backwards), keys, values, n);
    }
  });
}

}  // namespace upsweep::detail
