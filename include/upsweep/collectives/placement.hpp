// Which ranks share a node.
#pragma once

#include <span>
#include <vector>

namespace upsweep::collectives {

/// Nodes are numbered in the order of their lowest ranks.
class placement {
 public:
  /// Rank r is on the node named `labels[r]`, which is any number. Throws std::invalid_argument if
  /// there is no rank.
  explicit placement(std::span<const int> labels);

  static placement on_one_node(int ranks);

  [[nodiscard]] int ranks() const { return static_cast<int>(node_of_.size()); }
  [[nodiscard]] int nodes() const { return static_cast<int>(starts_.size()) - 1; }
  [[nodiscard]] int node_of(int rank) const { return node_of_[rank]; }

  /// The ranks of nodes [first, last) in node order: node by node, and rising within each.
  [[nodiscard]] std::span<const int> ranks_on(int first, int last) const {
    return {in_node_order_.data() + starts_[first], in_node_order_.data() + starts_[last]};
  }
  [[nodiscard]] std::span<const int> ranks_on(int node) const { return ranks_on(node, node + 1); }

  /// How many ranks the nodes before this one have. `node` may be the node count.
  [[nodiscard]] int start_of(int node) const { return starts_[node]; }

  /// Whether node order is rank order, as under mpirun's `--map-by slot`.
  [[nodiscard]] bool is_by_slot() const { return by_slot_; }

 private:
  std::vector<int> node_of_, in_node_order_, starts_;
  bool by_slot_;
};

}  // namespace upsweep::collectives
