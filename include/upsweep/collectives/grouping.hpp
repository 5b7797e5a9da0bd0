// The groupings that make a rounded result depend on the values and the rank count alone.
#pragma once

#include <bit>

namespace upsweep::collectives {

/// Pairs off the first ranks, (0, 1), (2, 3) and so on, until a power of two is left. Each pair,
/// and each rank after the pairs, is a leaf of the combining tree.
struct folding {
  int leaves;
  int pairs;

  constexpr explicit folding(int size)
      : leaves(static_cast<int>(std::bit_floor(static_cast<unsigned>(size)))),
        pairs(size - leaves) {}

  /// `rank` may be the rank count, and `leaf` the leaf count: each then gives the other.
  [[nodiscard]] constexpr int leaf_of(int rank) const {
    return rank < 2 * pairs ? rank / 2 : rank - pairs;
  }
  [[nodiscard]] constexpr int first_rank(int leaf) const {
    return leaf < pairs ? 2 * leaf : leaf + pairs;
  }
};

/// The combining tree of reductions on `size` ranks: pairs first, then a balanced tree. Its node
/// for ranks [first, last) is op([first, split), [split, last)); the top one is [0, size).
constexpr int reduction_split(int size, int first, int last) {
  if (last - first == 2) return first + 1;
  const folding fold(size);
  return fold.first_rank((fold.leaf_of(first) + fold.leaf_of(last)) / 2);
}

/// The grouping of scans, which is Kogge-Stone's: the right operand covers the largest power of
/// two that leaves something for the left. Rank r's inclusive result is the node [0, r + 1).
constexpr int scan_split(int first, int last) {
  return last - static_cast<int>(std::bit_floor(static_cast<unsigned>(last - first - 1)));
}

}  // namespace upsweep::collectives
