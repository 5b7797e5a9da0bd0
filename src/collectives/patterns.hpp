// What the algorithms share. Their costs are written with p ranks, blocks of n elements,
// L = ceil(log2 p), q = the largest power of two up to p, and e = 0 if p is q, otherwise 1.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <span>

#include <upsweep/collectives/algorithm.hpp>
#include <upsweep/collectives/grouping.hpp>

namespace upsweep::collectives {

// The table of each collective, at the end of its file.
extern const std::span<const algorithm> barrier_algorithms, broadcast_algorithms, reduce_algorithms,
    allreduce_algorithms, allgather_algorithms, alltoall_algorithms, scatter_algorithms,
    gather_algorithms, reduce_scatter_algorithms, scan_algorithms, exclusive_scan_algorithms;

/// The terms of the costs.
struct terms {
  std::size_t p, n, L, q, log_q, e;

  explicit terms(const problem& of)
      : p(of.size),
        n(of.count),
        L(std::bit_width(p - 1)),
        q(std::bit_floor(p)),
        log_q(std::bit_width(q) - 1),
        e(p == q ? 0 : 1) {}

  /// The largest of `parts` even parts of a block.
  [[nodiscard]] std::size_t part(std::size_t parts) const { return (n + parts - 1) / parts; }
};

/// The cost of sending a block to, or getting one from, every other rank at once.
constexpr cost one_round_cost(const problem& p) {
  return {p.size > 1 ? 1U : 0U, static_cast<std::size_t>(p.size - 1) * p.count};
}

/// The same with a round for each.
inline cost round_for_each_cost(const problem& p) {
  return {terms(p).p - 1, one_round_cost(p).elements};
}

/// The same in runs of blocks that double, or halve, from round to round.
inline cost growing_runs_cost(const problem& p) { return {terms(p).L, one_round_cost(p).elements}; }

/// One block in each round of a binary pattern.
inline cost binomial_cost(const problem& p) { return {terms(p).L, terms(p).L * p.count}; }

/// Two levels of that make a round of radix 4, with three messages in place of two.
inline cost radix_4_cost(const problem& p) {
  return {(terms(p).L + 1) / 2, 3 * terms(p).L / 2 * p.count};
}

/// `rank`, between -size and 2 size, brought into [0, size).
constexpr int wrap(int rank, int size) { return (rank + size) % size; }

/// Where part `i` starts when `count` elements are cut into `parts` even ones.
constexpr std::size_t cut(std::size_t count, std::size_t parts, std::size_t i) {
  return count / parts * i + count % parts * i / parts;
}

/// Where a rank's contribution starts, in the collectives that put it at the start of a buffer.
constexpr place contribution(const problem& p) { return p.in_place ? output : input; }

/// Where it starts in a gather or an allgather.
constexpr place own_block(const problem& p) {
  return p.in_place ? output + p.rank * p.count : input;
}

/// Starts to get block r of `to` from each other rank r, and to send it block r of `from`, in
/// orders that spread the load. Then waits for them all.
void exchange_with_all(const problem& p, schedule& s, place from, place to);

/// The rank that holds the node [first, last) of the combining tree.
constexpr int holder_of(int first, int last, int root) {
  return first <= root && root < last ? root : first;
}

/// An edge of the combining tree: `peer`, and the ranks [first, last) at the lower end.
struct branch {
  int peer = -1, first = 0, last = 0;
};

/// A rank's edges in the combining tree, with each node on its holder. On a power of two it is the
/// binomial tree. Its subtrees are runs of ranks for any root, so operands stay in order and
/// gathered blocks need no rotation.
class tree_position {
 public:
  tree_position(int rank, int size, int root);

  /// Its peer is -1 at the root.
  branch parent;

  /// The largest subtree first.
  [[nodiscard]] std::span<const branch> children() const { return {children_.data(), degree_}; }

 private:
  std::array<branch, 32> children_;
  std::size_t degree_ = 0;
};

/// A partial result, which stays in the caller's input until something is combined with it. The
/// first operand to arrive lands where the result goes, so nothing is copied.
class partial_result {
 public:
  /// `count` elements that start at `start` and are worked on at `home`.
  partial_result(schedule& steps, place start, place home, std::size_t count)
      : steps_(steps), now_(start), home_(home), count_(count) {}

  /// Receives elements [first, last) from `peer`, waits for all open messages, and combines the
  /// two in rank order. The elements outside that range are given up.
  void merge(int rank, int peer, std::size_t first, std::size_t last);
  void merge(int rank, int peer) { merge(rank, peer, 0, count_); }

  /// The scratch that merge() receives into, once the result is at home.
  place spare(std::size_t count) {
    if (spare_size_ < count) spare_ = steps_.scratch(spare_size_ = count);
    return spare_;
  }

  /// Turns to other elements, and keeps the scratch.
  void restart(place start, place home, std::size_t count) {
    now_ = start;
    home_ = home;
    count_ = count;
  }

  [[nodiscard]] place now() const { return now_; }
  [[nodiscard]] place home() const { return home_; }

 private:
  schedule& steps_;
  place now_, home_, spare_;
  std::size_t count_, spare_size_ = 0;
};

/// The ranks as the leaves of the combining tree. In a pair, the root acts for both if it is one
/// of them; otherwise the first does.
class leaf_team : public detail::folding {
 public:
  leaf_team(int rank, int size, int root)
      : folding(size), leaf(leaf_of(rank)), rank_(rank), root_(root) {}

  int leaf;

  [[nodiscard]] int actor(int of) const { return leaf_of(root_) == of ? root_ : first_rank(of); }
  [[nodiscard]] bool acts() const { return actor(leaf) == rank_; }
  [[nodiscard]] bool paired() const { return leaf < pairs; }
  [[nodiscard]] int mate() const { return rank_ ^ 1; }

  /// The parts, of `leaves` in all, that leaf `of` holds after halving at distances below `d`.
  struct parts {
    int first, last;
  };
  [[nodiscard]] parts held(int of, int d) const;

  /// Combines each pair's `count` elements on its actor. Returns acts().
  bool fold(schedule& steps, partial_result& sum, std::size_t count) const;

  /// Folds the pairs, then halves recursively, neighbours first to keep the order, until
  /// `parts_left` parts are held. Part i starts at `start(i)`. Returns acts().
  template <class Start>
  bool halve(schedule& steps, partial_result& sum, Start start, int parts_left = 1) const {
    if (leaves == parts_left) return fold(steps, sum, start(leaves));
    const auto give = [&](int peer, parts of) {
      return steps.send(peer, sum.now() + start(of.first), start(of.last) - start(of.first));
    };
    const auto take = [&](int peer, parts of) {
      sum.merge(rank_, peer, start(of.first), start(of.last));
    };
    for (int d = 1; d < leaves / parts_left; d *= 2) {
      const parts kept = held(leaf, 2 * d), given = held(leaf ^ d, 2 * d);
      const int peer = actor(leaf ^ d);
      if (d == 1 && paired()) {
        // A pair shares its work: the actor's mate combines the half that goes, and sends it.
        give(mate(), acts() ? given : kept);
        take(mate(), acts() ? kept : given);
        if (!acts()) {
          steps.wait(give(peer, given));
          return false;
        }
      } else {
        give(peer, given);
      }
      take(d == 1 && (leaf ^ 1) < pairs ? peer ^ 1 : peer, kept);
    }
    return true;
  }

 private:
  int rank_, root_;
};

}  // namespace upsweep::collectives
