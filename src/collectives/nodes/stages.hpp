// What the node-aware algorithms share. Their costs are written with N nodes, at most k ranks on a
// node, and blocks of n elements. An element *crosses* when it goes from one node to another.
#pragma once

#include <span>
#include <vector>

#include <upsweep/collectives/selection.hpp>

#include "collectives/patterns.hpp"

namespace upsweep::collectives {

/// One rank's view of a problem, and the stages that it can add to its schedule. A stage is a whole
/// collective among some of the ranks, by the algorithm that the default table has for them. It
/// works in place if its arrays lie as that needs.
class stages {
 public:
  stages(const problem& given, const placement& nodes, schedule& steps);

  const problem& p;
  const placement& map;
  schedule& s;
  const int node;
  /// The ranks of this node, and this one's index among them.
  const std::span<const int> mates;
  const int local;

  /// The rank that acts for a node: the root, or else the lowest.
  [[nodiscard]] int leader_of(int some_node) const {
    return map.node_of(p.root) == some_node ? p.root : map.ranks_on(some_node).front();
  }
  [[nodiscard]] int leader() const { return leader_of(node); }
  [[nodiscard]] bool leads() const { return leader() == p.rank; }
  [[nodiscard]] std::vector<int> leaders() const;

  /// A stage among the ranks of this node, which shared memory may take over.
  void within_node(collective kind, place in, place out, std::size_t count, int root,
                   operator_class op = keeps_grouping) const;

  /// A stage among the ranks of `group`, which has this one and `root`.
  void among(std::span<const int> group, collective kind, place in, place out, std::size_t count,
             int root, operator_class op = keeps_grouping) const;

  static constexpr operator_class keeps_grouping{.exact = false}, keeps_order{.commutative = false};
};

/// Where `value` is in `values`.
int index_in(std::span<const int> values, int value);

/// A vertex of a tree over a row of members. Its children are [edges[i], edges[i + 1]).
struct fork {
  std::vector<int> edges;
  /// The child that has the member in question.
  int own = 0;

  [[nodiscard]] int children() const { return static_cast<int>(edges.size()) - 1; }
  /// The member that acts for a child, and the one that acts for them all.
  [[nodiscard]] int holder(int child, int root) const {
    return holder_of(edges[child], edges[child + 1], root);
  }
  [[nodiscard]] int top(int root) const { return holder_of(edges.front(), edges.back(), root); }
};

/// The vertices above `member`, the lowest first, in an even tree over `members` that has the
/// fewest levels of at most `radix` children.
std::vector<fork> forks_above(int member, int members, int radix);

// Each algorithm is described where it is defined.
void barrier_by_leaders(const stages& at);
void broadcast_by_leaders(const stages& at);
void gather_by_leaders(const stages& at);
void scatter_by_leaders(const stages& at);
void allgather_by_leaders(const stages& at);
void allgather_by_ring_of_leaders(const stages& at);
void alltoall_by_lanes(const stages& at);
void scan_by_leaders(const stages& at, collective kind);
void scan_by_transposing(const stages& at, collective kind);
void reduction_by_leaders(const stages& at, collective kind, ordering order);
void reduction_by_lanes(const stages& at, collective kind, ordering order);

}  // namespace upsweep::collectives
