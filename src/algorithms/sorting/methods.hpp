// The sorts that sort.cpp chooses among. Each gives the stable order, and allocates before it moves
// a key.
#pragma once

#include <cstddef>
#include <cstdint>

#include <upsweep/parallel/threads.hpp>

#include "algorithms/sorting/ranks.hpp"

namespace upsweep::sorting {

// Working space up to this size is on the stack: allocating takes longer than a short sort.
inline constexpr std::size_t stack_bytes = 2048;

/// Where the i-th key of a sample is: at multiples of the golden ratio, which follow no period.
inline std::size_t sample_index(std::size_t i, std::size_t n) {
  return static_cast<std::size_t>(__uint128_t{i * 0x9e3779b97f4a7c15U} * n >> 64);
}

// enumeration_sort.cpp

enum class trend { none, never_falls, always_falls };

/// How the ranks of two or more keys go.
template <class Rank>
trend trend_of(Rank rank, const typename Rank::bits* keys, std::size_t n);

/// About where it falls behind the other sorts, on AVX2.
constexpr std::size_t most_enumerated(std::size_t key_bytes) { return key_bytes <= 4 ? 176 : 128; }

/// Sorts the keys, and stores where each came from. Returns false, with nothing done, if there are
/// too many for this instruction set.
template <class Rank>
bool enumeration_sort(Rank rank, typename Rank::bits* keys, std::uint32_t* origins, std::size_t n);

// radix_sort.cpp

/// `value_bytes` is 0, 4 or 8.
template <class Rank>
void sort_by_digits(threads limit, Rank rank, typename Rank::bits* keys, void* values,
                    std::size_t value_bytes, std::size_t n);

// quicksort.cpp and float_quicksort.cpp: keys alone, of 16 bits or more.

/// Whether quicksort() may be called, and is faster than enumeration, for `n` keys.
bool quicksort_suits(std::size_t n, std::size_t key_bytes);

/// Allocates nothing.
template <class Bits>
void quicksort(threads limit, integer_rank<Bits> rank, Bits* keys, std::size_t n);

template <class Float>
void quicksort(threads limit, float_rank<Float> rank, typename float_rank<Float>::bits* keys,
               std::size_t n);

}  // namespace upsweep::sorting
