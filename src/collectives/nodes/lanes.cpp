// Long reductions: Rabenseifner's algorithm, for any tree and any placement.
//
// The value of each vertex of a tree over the ranks is spread over that vertex's ranks, so all of
// them combine and send at once. Going up the tree is then a reduce-scatter, and going down an
// allgather. An element crosses wherever a vertex and its child keep it on different nodes.
#include <algorithm>
#include <bit>
#include <cstdint>
#include <numeric>
#include <optional>
#include <utility>

#include "collectives/nodes/stages.hpp"

namespace upsweep::collectives {
namespace {

// Up to this many nodes, as few elements cross as the grouping allows. On more, that would leave
// the top of the tree to a few nodes' links, so it is done only for vertices on two nodes.
constexpr int most_nodes_for_fewest_crossings = 4;

/// Elements [first, last) are on `rank`.
struct share {
  std::size_t first, last;
  int rank;
};

/// Covers the array in order. Neighbours are on different ranks.
using spread = std::vector<share>;

void extend(spread& whole, share next) {
  if (next.first == next.last) return;
  if (whole.empty() || whole.back().rank != next.rank) return whole.push_back(next);
  whole.back().last = next.last;
}

/// Calls `body(part)` on the parts of `whole` that lie within `range`.
template <class Body>
void for_overlaps(const spread& whole, const share& range, Body body) {
  auto s = std::ranges::upper_bound(whole, range.first, {}, &share::last);
  for (; s != whole.end() && s->first < range.last; ++s) {
    body(share{std::max(s->first, range.first), std::min(s->last, range.last), s->rank});
  }
}

/// A vertex's spread, and those of its children. This rank is in child `own`.
struct level {
  spread parent;
  std::vector<spread> children;
  int own = 0;
};

/// The fixed grouping, or else a tree whose subtrees are runs of whole nodes or lie within one.
/// A vertex is a range of positions in a row of the ranks.
class rank_tree {
 public:
  rank_tree(const placement& map, bool is_fixed, std::size_t count)
      : map_(map), is_fixed_(is_fixed), count_(count), position_(map.ranks()) {
    const auto in_node_order = map.ranks_on(0, map.nodes());
    row_.assign(in_node_order.begin(), in_node_order.end());
    if (is_fixed) std::iota(row_.begin(), row_.end(), 0);
    for (int i = 0; i < map.ranks(); ++i) position_[row_[i]] = i;

    std::vector<std::pair<std::uint64_t, int>> keyed;
    const auto visit = [&](const auto& self, int first, int last, std::uint64_t key) -> void {
      if (last - first == 1) return keyed.push_back({key, row_[first]});
      const std::vector<int> edges = edges_of(first, last);
      const std::uint64_t weight = (std::uint64_t{1} << 56) / (last - first);
      for (std::size_t i = 0; i + 1 < edges.size(); ++i)
        self(self, edges[i], edges[i + 1], key + i * weight);
    };
    visit(visit, 0, map.ranks(), 0);
    std::ranges::sort(keyed);
    for (const auto& entry : keyed) turns_.push_back(entry.second);
  }

  /// The top's spread: on `node` if that costs no crossing, and otherwise as evenly as it may be.
  [[nodiscard]] spread top(int node = -1) const {
    spread whole;
    deal(whole, holders_of(0, map_.ranks(), turns_), {0, count_, -1}, node);
    return whole;
  }

  /// The vertices above `rank`, from the top. A child keeps an element on its parent's rank if it
  /// can, or else on that rank's node.
  [[nodiscard]] std::vector<level> levels_above(int rank, spread parent) const {
    std::vector<level> path;
    std::vector<int> turns = turns_;
    for (int first = 0, last = map_.ranks(); last - first > 1;) {
      const std::vector<int> edges = edges_of(first, last);
      level& vertex = path.emplace_back(level{std::move(parent), {}});
      for (std::size_t i = 0; i + 1 < edges.size(); ++i) {
        const auto is_below = [&](int r) {
          return edges[i] <= position_[r] && position_[r] < edges[i + 1];
        };
        const holders below = holders_of(edges[i], edges[i + 1], turns);
        spread& child = vertex.children.emplace_back();
        for (const share& part : vertex.parent) {
          const int node = map_.node_of(part.rank);
          is_below(part.rank) && !below.lanes[node].empty() ? extend(child, part)
                                                            : deal(child, below, part, node);
        }
        if (is_below(rank)) vertex.own = static_cast<int>(i);
      }
      parent = vertex.children[vertex.own];
      first = edges[vertex.own];
      last = edges[vertex.own + 1];
      std::erase_if(turns, [&](int r) { return position_[r] < first || position_[r] >= last; });
    }
    return path;
  }

 private:
  /// The nodes that share a vertex's value. The ranks that do so on a node are its *lanes*: each
  /// takes an even part of the whole array, as far as the node has it.
  struct holders {
    std::vector<int> nodes;
    std::vector<std::vector<int>> lanes;  // by node
  };

  [[nodiscard]] int node_at(int position) const { return map_.node_of(row_[position]); }

  /// Equal children load all ranks alike, so the count is a divisor where there is a small one.
  static int children_for(int members) {
    for (const int divisor : {4, 3, 2, 5, 7}) {
      if (members % divisor == 0) return divisor;
    }
    return 4;
  }

  [[nodiscard]] std::vector<int> edges_of(int first, int last) const {
    if (is_fixed_) return fixed_edges_of(first, last);
    const int node = node_at(first), nodes = node_at(last - 1) + 1 - node;
    const int members = nodes > 1 ? nodes : last - first, children = children_for(members);
    std::vector<int> edges;
    for (int i = 0; i <= children; ++i) {
      const auto before = static_cast<int>(cut(members, children, i));
      edges.push_back(nodes > 1 ? map_.start_of(node + before) : first + before);
    }
    return edges;
  }

  /// Two levels make one, unless it matters where the one between is kept.
  [[nodiscard]] std::vector<int> fixed_edges_of(int first, int last) const {
    const auto split = [&](int a, int b) { return reduction_split(map_.ranks(), a, b); };
    const int middle = split(first, last);
    if (middle - first < 2 || last - middle < 2) return {first, middle, last};
    const int nodes = nodes_among(first, last, 2 * most_nodes_for_fewest_crossings);
    if (nodes > 1 && nodes < 2 * most_nodes_for_fewest_crossings) return {first, middle, last};
    return {first, split(first, middle), middle, split(middle, last), last};
  }

  /// Counts up to `most`.
  [[nodiscard]] int nodes_among(int first, int last, int most) const {
    std::vector<int> seen;
    for (int i = first; i < last && std::ssize(seen) < most; ++i) {
      if (std::ranges::find(seen, node_at(i)) == seen.end()) seen.push_back(node_at(i));
    }
    return static_cast<int>(seen.size());
  }

  /// Fitch's rule for the fewest changes along a tree: a vertex may be on any node that suits both
  /// of its children or, if none does, either. Bit i stands for `nodes[i]`.
  [[nodiscard]] unsigned cheapest(int first, int last, const std::vector<int>& nodes) const {
    if (last - first == 1) return 1U << index_in(nodes, node_at(first));
    const int split = reduction_split(map_.ranks(), first, last);
    const unsigned left = cheapest(first, split, nodes), right = cheapest(split, last, nodes);
    return (left & right) != 0 ? left & right : left | right;
  }

  [[nodiscard]] holders holders_of(int first, int last, const std::vector<int>& turns) const {
    holders all{{}, std::vector<std::vector<int>>(map_.nodes())};
    for (const int rank : turns) {
      if (position_[rank] < first || position_[rank] >= last) continue;
      std::vector<int>& lanes = all.lanes[map_.node_of(rank)];
      if (lanes.empty()) all.nodes.push_back(map_.node_of(rank));
      lanes.push_back(rank);
    }
    if (!is_fixed_) return all;

    if (map_.nodes() <= most_nodes_for_fewest_crossings || all.nodes.size() == 2) {
      const unsigned allowed = cheapest(first, last, all.nodes);
      for (std::size_t i = 0; i < all.nodes.size(); ++i) {
        if ((allowed >> i & 1) == 0) all.lanes[all.nodes[i]].clear();
      }
      std::erase_if(all.nodes, [&](int node) { return all.lanes[node].empty(); });
    }
    // With a power of two of lanes, the parts of all vertices line up, and messages stay few.
    for (const int node : all.nodes) {
      std::vector<int>& lanes = all.lanes[node];
      const std::size_t kept = std::bit_floor(lanes.size());
      for (std::size_t i = 0; i < kept; ++i) lanes[i] = lanes[cut(lanes.size(), kept, i)];
      lanes.resize(kept);
    }
    return all;
  }

  /// Cuts the array evenly among `owners`, and calls `body(part, owner)` within `range`.
  template <class Body>
  void for_owners(const std::vector<int>& owners, const share& range, Body body) const {
    if (range.first == range.last) return;
    for (std::size_t i = range.first * owners.size() / count_, at = range.first; at < range.last;
         ++i) {
      const std::size_t end = std::min(range.last, cut(count_, owners.size(), i + 1));
      if (end > at) body(share{std::exchange(at, end), end, owners[i]});
    }
  }

  void deal(spread& to, const holders& among, const share& range, int node) const {
    const auto to_lanes = [&](const share& part, int on) {
      for_owners(among.lanes[on], part, [&](const share& lane) { extend(to, lane); });
    };
    if (node >= 0 && !among.lanes[node].empty()) return to_lanes(range, node);
    for_owners(among.nodes, range, [&](const share& part) { to_lanes(part, part.rank); });
  }

  const placement& map_;
  bool is_fixed_;
  std::size_t count_;
  std::vector<int> row_, position_;
  /// The ranks in digit-reversed order, as recursive halving leaves the parts. Within any vertex,
  /// its children take turns in it, so a rank's part of a vertex lies within its part of the child.
  std::vector<int> turns_;
};

/// This rank's shares of the vertex that it has come to, on its way up.
class climber {
 public:
  climber(const stages& at, place start, std::size_t count)
      : s_(at.s), rank_(at.p.rank), held_{{{0, count, rank_}, start}} {}

  /// Given `result`, element `origin` of the parent goes there. Otherwise it stays in scratch.
  void climb(const level& vertex, std::optional<place> result = {}, std::size_t origin = 0) {
    const int children = static_cast<int>(vertex.children.size());
    const auto final_place = [&](const share& part) { return *result + (part.first - origin); };
    std::vector<std::pair<share, std::vector<operand>>> sums;
    for (const share& part : vertex.parent) {
      if (part.rank != rank_) continue;
      auto& operands = sums.emplace_back(part, std::vector<operand>()).second;
      for (const spread& child : vertex.children) {
        operands.push_back(
            fetch(child, part, children == 1 ? std::optional(final_place(part)) : std::nullopt));
      }
    }
    std::vector<std::pair<share, place>> sends;
    for (const auto& own : held_) {
      for_overlaps(vertex.parent, own.first, [&](const share& part) {
        if (part.rank != rank_) sends.emplace_back(part, place_of(part));
      });
    }
    for (const auto& [part, from] : sends) s_.send(part.rank, from, part.last - part.first);
    s_.wait_in_order();

    held_.clear();
    for (const auto& [part, operands] : sums) {
      const auto to = result ? std::optional(final_place(part)) : std::nullopt;
      const place sum = fold(operands, part.last - part.first, to).at;
      s_.copy(to.value_or(sum), sum, part.last - part.first);
      held_.emplace_back(part, to.value_or(sum));
    }
  }

 private:
  struct operand {
    place at;
    bool is_spare;
  };

  [[nodiscard]] place place_of(const share& part) const {
    const auto own =
        std::ranges::find_if(held_, [&](const auto& h) { return h.first.last > part.first; });
    return own->second + (part.first - own->first.first);
  }

  /// Starts to bring a child's elements of `part` together here.
  operand fetch(const spread& child, const share& part, std::optional<place> landing) {
    const share& first = *std::ranges::upper_bound(child, part.first, {}, &share::last);
    if (first.rank == rank_ && first.last >= part.last) return {place_of(part), false};
    const place to = landing ? *landing : s_.scratch(part.last - part.first);
    for_overlaps(child, part, [&](const share& piece) {
      const place there = to + (piece.first - part.first);
      const std::size_t count = piece.last - piece.first;
      piece.rank == rank_ ? s_.copy(there, place_of(piece), count)
                          : void(s_.receive(piece.rank, there, count));
    });
    return {to, true};
  }

  /// As a balanced tree. Of any two operands, one is spare.
  operand fold(std::span<const operand> operands, std::size_t count, std::optional<place> to) {
    if (operands.size() == 1) return operands[0];
    const operand left = fold(operands.first(operands.size() / 2), count, {});
    const operand right = fold(operands.subspan(operands.size() / 2), count, {});
    const place sum = to.value_or(left.is_spare ? left.at : right.at);
    s_.combine(sum, left.at, right.at, count);
    return {sum, true};
  }

  schedule& s_;
  int rank_;
  std::vector<std::pair<share, place>> held_;
};

/// One level of the allgather, within the output.
void descend(const stages& at, const level& vertex) {
  const int rank = at.p.rank, children = static_cast<int>(vertex.children.size());
  const auto for_parts = [&](const spread& own, const spread& theirs, auto transfer) {
    for (const share& range : own) {
      if (range.rank != rank) continue;
      for_overlaps(theirs, range, [&](const share& part) {
        if (part.rank != rank) transfer(part.rank, output + part.first, part.last - part.first);
      });
    }
  };
  for_parts(vertex.children[vertex.own], vertex.parent,
            [&](int peer, place to, std::size_t count) { at.s.receive(peer, to, count); });
  for (int i = 1; i <= children; ++i) {
    for_parts(vertex.parent, vertex.children[(vertex.own + i) % children],
              [&](int peer, place from, std::size_t count) { at.s.send(peer, from, count); });
  }
  at.s.wait_in_order();
}

}  // namespace

// Up the fixed grouping, or if the order is free up the tree of the nodes, where (N - 1) n elements
// cross. An allreduce then goes down the tree of the nodes, where as many cross again: the least.
void reduction_by_lanes(const stages& at, collective kind, ordering order) {
  const problem& p = at.p;
  const bool to_all = kind == collective::allreduce, to_root = kind == collective::reduce;
  const std::size_t count = to_all || to_root ? p.count : p.size * p.count;
  if (count == 0) return;
  const rank_tree up(at.map, order != ordering::any, count);
  // Between two nodes, the root's link carries n elements either way.
  const spread top = up.top(to_root && at.map.nodes() == 2 ? at.map.node_of(p.root) : -1);
  const std::vector<level> path = up.levels_above(p.rank, top);
  climber sum(at, to_root && p.rank != p.root ? input : contribution(p), count);
  for (std::size_t i = path.size(); i-- > 0;) {
    sum.climb(path[i], to_all && i == 0 ? std::optional(output) : std::nullopt);
  }

  if (to_all && p.size > 1) {
    for (const level& vertex : rank_tree(at.map, false, count).levels_above(p.rank, top)) {
      descend(at, vertex);
    }
  } else if (to_all || to_root) {
    sum.climb({{{0, count, p.root}}, {top}}, output);
  } else {
    spread blocks;
    for (int r = 0; r < p.size; ++r) blocks.push_back({r * p.count, (r + 1) * p.count, r});
    sum.climb({blocks, {top}}, output, p.rank * p.count);
  }
}

}  // namespace upsweep::collectives
