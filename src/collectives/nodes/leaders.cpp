// Reductions and scans in which one rank acts for each node.
#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "collectives/nodes/stages.hpp"

namespace upsweep::collectives {
namespace {

// Up to here a round of radix 4, which sends three messages, beats two rounds of one message.
constexpr std::size_t longest_for_radix_4 = 2048;

// A leader folds its whole node's operands by itself while they are this short in all.
constexpr std::size_t longest_folded_alone = 8192;

/// What a set of ranks can reduce without the others: the largest subtrees of the fixed grouping
/// that they make up, each as its ranks [first, last). Their values lie side by side at `values`.
struct forest {
  std::vector<std::pair<int, int>> trees;
  place values{};
};

/// Merges the forests of ever larger sets of ranks, until one tree is left. If the operands may be
/// taken in any order, every forest is one tree.
class forest_reduction {
 public:
  forest_reduction(const stages& at, ordering order)
      : at_(at),
        s_(at.s),
        n_(at.p.count),
        commutes_(order == ordering::any),
        radix_(n_ * at.p.element_bytes <= longest_for_radix_4 ? 4 : 2) {}

  /// Leaves the node's forest on its leader.
  void reduce_node(place from) {
    own_ = forest_of(std::span(&at_.p.rank, 1), from);
    const int k = static_cast<int>(at_.mates.size());
    if (k == 1) return;
    const forest whole = forest_of(at_.mates);
    if (whole.trees.size() == 1) {  // a subtree has the grouping of a reduction on as many ranks
      own_ = {whole.trees, s_.scratch(at_.leads() ? n_ : 0)};
      at_.within_node(collective::reduce, from, own_.values, n_, at_.leader());
    } else if (k * n_ * at_.p.element_bytes <= longest_folded_alone) {
      const place all = s_.scratch(at_.leads() ? k * n_ : 0);
      at_.within_node(collective::gather, from, all, n_, at_.leader());
      if (!at_.leads()) return;
      std::vector<forest> parts;
      parts.reserve(k);
      for (int i = 0; i < k; ++i) parts.push_back(forest_of(at_.mates.subspan(i, 1), all + i * n_));
      merge(parts, at_.mates);
    } else {
      climb(
          at_.local, k, index_in(at_.mates, at_.leader()), [&](int i) { return at_.mates[i]; },
          [&](int first, int last) { return at_.mates.subspan(first, last - first); });
    }
  }

  /// Up a tree of the leaders.
  void reduce_to_root() {
    climb(
        at_.node, at_.map.nodes(), at_.map.node_of(at_.p.root),
        [&](int node) { return at_.leader_of(node); },
        [&](int first, int last) { return at_.map.ranks_on(first, last); });
  }

  /// Recursive doubling, on any number of leaders: in each round a leader gets the forest of each
  /// neighbouring group from the member of its own index, modulo that group's size.
  void reduce_to_all_leaders() {
    for (const fork& f : forks_above(at_.node, at_.map.nodes(), radix_)) {
      const auto size = [&](int child) { return f.edges[child + 1] - f.edges[child]; };
      const int index = at_.node - f.edges[f.own];
      std::vector<forest> parts(f.children(), own_);
      for (int step = 1; step < f.children(); ++step) {
        const int to = (f.own + step) % f.children(), from = wrap(f.own - step, f.children());
        for (int i = index; i < size(to); i += size(f.own)) send(at_.leader_of(f.edges[to] + i));
        parts[from] = receive(at_.leader_of(f.edges[from] + index % size(from)),
                              at_.map.ranks_on(f.edges[from], f.edges[from + 1]));
      }
      s_.wait();
      merge(parts, at_.map.ranks_on(f.edges.front(), f.edges.back()));
    }
  }

  [[nodiscard]] place result() const { return own_.values; }

 private:
  /// Member i of the tree is rank `rank_of(i)`, and stands for the ranks `ranks_of(i, i + 1)`.
  template <class RankOf, class RanksOf>
  void climb(int member, int members, int root, RankOf rank_of, RanksOf ranks_of) {
    for (const fork& f : forks_above(member, members, radix_)) {
      if (f.top(root) != member) return s_.wait(send(rank_of(f.top(root))));
      std::vector<forest> parts(f.children(), own_);
      for (int i = 0; i < f.children(); ++i) {
        if (i == f.own) continue;
        parts[i] = receive(rank_of(f.holder(i, root)), ranks_of(f.edges[i], f.edges[i + 1]));
      }
      s_.wait_in_order();
      merge(parts, ranks_of(f.edges.front(), f.edges.back()));
    }
  }

  message send(int peer) { return s_.send(peer, own_.values, own_.trees.size() * n_); }

  forest receive(int peer, std::span<const int> ranks) {
    forest theirs = forest_of(ranks);
    theirs.values = s_.scratch(theirs.trees.size() * n_);
    s_.receive(peer, theirs.values, theirs.trees.size() * n_);
    return theirs;
  }

  [[nodiscard]] forest forest_of(std::span<const int> ranks, place values = {}) const {
    if (commutes_) return {{{0, 0}}, values};
    std::vector<int> sorted(ranks.begin(), ranks.end());
    std::ranges::sort(sorted);
    forest found{{}, values};
    const auto visit = [&](const auto& self, int first, int last, std::span<const int> in) -> void {
      if (in.empty()) return;
      if (std::ssize(in) == last - first) return found.trees.push_back({first, last});
      const int split = reduction_split(at_.p.size, first, last);
      const auto left = std::ranges::lower_bound(in, split) - in.begin();
      self(self, first, split, in.first(left));
      self(self, split, last, in.subspan(left));
    };
    visit(visit, 0, at_.p.size, sorted);
    return found;
  }

  /// Makes the forest of `ranks` this rank's own, from those of its parts.
  void merge(const std::vector<forest>& parts, std::span<const int> ranks) {
    own_ = forest_of(ranks);
    const bool is_last = std::ssize(ranks) == at_.p.size;
    own_.values = is_last ? output : s_.scratch(own_.trees.size() * n_);
    if (commutes_) {
      place sum = parts[0].values;
      for (std::size_t i = 1; i < parts.size(); ++i) {
        const place to = i + 1 == parts.size() ? own_.values : spare(0);
        s_.combine(to, sum, parts[i].values, n_);
        sum = to;
      }
      return;
    }
    std::map<std::pair<int, int>, place> known;
    for (const forest& part : parts) {
      for (std::size_t i = 0; i < part.trees.size(); ++i)
        known[part.trees[i]] = part.values + i * n_;
    }
    // A subtree's value goes to `whole` if that is given, and else to the spare array of its depth.
    const auto fold = [&](const auto& self, int first, int last, const place* whole,
                          int depth) -> place {
      if (const auto tree = known.find({first, last}); tree != known.end()) return tree->second;
      const int split = reduction_split(at_.p.size, first, last);
      const place left = self(self, first, split, nullptr, depth);
      const place right = self(self, split, last, nullptr, depth + 1);
      const place to = whole != nullptr ? *whole : spare(depth);
      s_.combine(to, left, right, n_);
      return to;
    };
    for (std::size_t i = 0; i < own_.trees.size(); ++i) {
      const place to = own_.values + i * n_;
      s_.copy(to, fold(fold, own_.trees[i].first, own_.trees[i].second, &to, 0), n_);
    }
  }

  place spare(std::size_t depth) {
    while (spares_.size() <= depth) spares_.push_back(s_.scratch(n_));
    return spares_[depth];
  }

  const stages& at_;
  schedule& s_;
  std::size_t n_;
  bool commutes_;
  int radix_;
  forest own_;
  std::vector<place> spares_;
};

}  // namespace

// For short arrays. Each node reduces the whole subtrees that it holds, and the leaders finish the
// same tree, in ceil(log4 N) rounds, or ceil(log2 N) above 2 KiB. A message has n elements for each
// subtree: one if the order is free or the nodes are aligned with the tree, O(log p) on other
// placements by slot, and k if no two neighbouring ranks share a node.
void reduction_by_leaders(const stages& at, collective kind, ordering order) {
  const bool to_all = kind == collective::allreduce, gets = to_all || at.p.rank == at.p.root;
  forest_reduction sum(at, order);
  sum.reduce_node(gets ? contribution(at.p) : input);
  if (at.leads()) {
    to_all ? sum.reduce_to_all_leaders() : sum.reduce_to_root();
    if (gets) at.s.copy(output, sum.result(), at.p.count);
  }
  if (to_all) at.within_node(collective::broadcast, input, output, at.p.count, at.leader());
}

// Scan, then propagate: each run of consecutive ranks on one node scans, the runs' last ranks scan
// their totals, and each run puts its carry in front. Only totals cross.
void scan_by_leaders(const stages& at, collective kind) {
  const problem& p = at.p;
  std::vector<int> ends;
  for (int r = 0; r < p.size; ++r) {
    if (r + 1 == p.size || at.map.node_of(r + 1) != at.map.node_of(r)) ends.push_back(r);
  }
  if (std::ssize(ends) == p.size) {
    return at.among(ends, kind, contribution(p), output, p.count, 0, stages::keeps_order);
  }
  const auto end = std::ranges::lower_bound(ends, p.rank);
  const int first = end == ends.begin() ? 0 : end[-1] + 1, last = *end;
  std::vector<int> run(last + 1 - first);
  std::iota(run.begin(), run.end(), first);
  const auto within_run = [&](collective stage, place in, place out, int root) {
    run.size() == at.mates.size()
        ? at.within_node(stage, in, out, p.count, root, stages::keeps_order)
        : at.among(run, stage, in, out, p.count, root, stages::keeps_order);
  };

  const bool exclusive = kind == collective::exclusive_scan,
             is_empty = exclusive && p.rank == first;
  const place partial = exclusive && p.in_place ? at.s.scratch(p.count) : output;
  const place carry = at.s.scratch(p.count);
  within_run(kind, contribution(p), partial, first);
  if (p.rank == last) {
    place total = is_empty ? contribution(p) : partial;
    if (exclusive && !is_empty) {
      at.s.combine(total = at.s.scratch(p.count), partial, contribution(p), p.count);
    }
    at.among(ends, collective::exclusive_scan, total, carry, p.count, ends[0], stages::keeps_order);
  }
  if (first == 0) return at.s.copy(output, partial, is_empty ? 0 : p.count);
  within_run(collective::broadcast, input, carry, last);
  is_empty ? at.s.copy(output, carry, p.count) : at.s.combine(output, carry, partial, p.count);
}

}  // namespace upsweep::collectives
