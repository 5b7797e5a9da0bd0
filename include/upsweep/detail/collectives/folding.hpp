// The usual way to run an algorithm for a power of two on any number of ranks.
#pragma once

#include <bit>

namespace upsweep::detail {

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

}  // namespace upsweep::detail
