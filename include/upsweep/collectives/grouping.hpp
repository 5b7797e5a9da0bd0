// The groupings that make a rounded result depend on the values and the rank count alone.
#pragma once

#include <bit>

#include <upsweep/detail/collectives/folding.hpp>

namespace upsweep::collectives {

/// The combining tree of reductions on `size` ranks: pairs first, then a balanced tree. Its node
/// for ranks [first, last) is op([first, split), [split, last)); the top one is [0, size).
constexpr int reduction_split(int size, int first, int last) {
  if (last - first == 2) return first + 1;
  const detail::folding fold(size);
  return fold.first_rank((fold.leaf_of(first) + fold.leaf_of(last)) / 2);
}

/// The grouping of scans, which is Kogge-Stone's: the right operand covers the largest power of
/// two that leaves something for the left. Rank r's inclusive result is the node [0, r + 1).
constexpr int scan_split(int first, int last) {
  return last - static_cast<int>(std::bit_floor(static_cast<unsigned>(last - first - 1)));
}

}  // namespace upsweep::collectives
