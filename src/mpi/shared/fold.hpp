// The groupings of collectives/grouping.hpp, for a rank that can read every operand.
#pragma once

#include <cstddef>

#include <upsweep/collectives/combiner.hpp>
#include <upsweep/collectives/grouping.hpp>

#include "collectives/copy.hpp"

namespace upsweep::mpi::shared {

/// Combines arrays of `bytes`, of which `operand(r)` gives rank r's.
template <class Operand>
struct folder {
  const collectives::combiner& op;
  std::size_t bytes;
  /// Room for bit_width(ranks) arrays, if there are more than two.
  std::byte* scratch;
  Operand operand;

  /// The reduction of `ranks` ranks, or else the scan's result on the last of them. `to` may be
  /// an operand.
  void fold(std::byte* to, int ranks, bool as_scan) const {
    const std::byte* result = node(0, ranks, as_scan ? 0 : ranks, to, scratch);
    if (result != to) collectives::copy_bytes(to, result, bytes);
  }

  const std::byte* node(int first, int last, int tree, std::byte* to, std::byte* spare) const {
    if (last - first == 1) return operand(first);
    const std::byte *left = nullptr, *right = nullptr;
    if (last - first == 2) {
      left = operand(first);
      right = operand(first + 1);
    } else {
      const int split = tree == 0 ? collectives::scan_split(first, last)
                                  : collectives::reduction_split(tree, first, last);
      left = node(first, split, tree, spare, spare);
      right = node(split, last, tree, spare + bytes, spare + bytes);
    }
    op.apply(op.context, to, left, right, bytes / op.element_bytes);
    return to;
  }
};

template <class Operand>
folder(const collectives::combiner&, std::size_t, std::byte*, Operand) -> folder<Operand>;

}  // namespace upsweep::mpi::shared
