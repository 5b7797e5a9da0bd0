// Reductions of p blocks, of which rank i gets block i.
#include "collectives/patterns.hpp"

namespace upsweep::collectives {
namespace {

// Recursive halving. Rank order makes neighbours merge first, which leaves the parts in
// bit-reversed order, so in the last round both halves of a sum go straight to its owner.
// log q + e rounds. On two ranks n elements, on other powers of two p n, or else at most
// (p + 2 q) n.
void reduce_scatter_halving(const problem& p, schedule& s) {
  if (p.size == 1) return s.copy(output, contribution(p), p.count);
  const leaf_team team(p.rank, p.size, 0);
  const int half = team.leaves / 2;
  const std::size_t total = p.size * p.count;
  partial_result sum(s, contribution(p), s.scratch(p.size > 2 ? total : 0), total);
  const auto start = [&](int leaf) { return team.first_rank(leaf) * p.count; };
  if (team.halve(s, sum, start, /*parts_left=*/2)) {
    const auto [first, last] = team.held(team.leaf, half);
    for (int owner = team.first_rank(first); owner < team.first_rank(last); ++owner) {
      if (owner != p.rank) s.send(owner, sum.now() + owner * p.count, p.count);
    }
  }

  // Bit reversal is its own inverse: the leaf whose part this one would end with holds this one's.
  const int twin = team.held(team.leaf, team.leaves).first % half;
  const auto half_from = [&](int leaf) {
    if (team.actor(leaf) == p.rank) return sum.now() + p.rank * p.count;
    const place landing = s.scratch(p.count);
    s.receive(team.actor(leaf), landing, p.count);
    return landing;
  };
  const place left = half_from(twin), right = half_from(twin + half);
  s.wait();
  s.combine(output, left, right, p.count);
}
cost reduce_scatter_halving_cost(const problem& p) {
  const terms t(p);
  if (t.p <= 2) return {t.p - 1, (t.p - 1) * t.n};
  return {t.log_q + t.e, (t.p + t.e * 2 * t.q) * t.n};
}

// In round i each rank sends a block straight to its owner, i ahead. Blocks arrive from ever
// earlier ranks and then from the last ones, so two partial results keep them in order.
// p - 1 rounds; (p - 1) n elements.
void reduce_scatter_pairwise(const problem& p, schedule& s) {
  const std::size_t n = p.count;
  const place spare = s.scratch(p.size > 2 ? n : 0);
  const place low_home = p.in_place ? s.scratch(n) : output;
  const place high = p.rank == 0 ? low_home : s.scratch(p.rank + 1 < p.size ? n : 0);
  place low = contribution(p) + p.rank * n;
  for (int i = 1; i < p.size; ++i) {
    const int to = wrap(p.rank + i, p.size), from = wrap(p.rank - i, p.size);
    const place home = from < p.rank ? low_home : high;
    const bool opens = i == 1 || from == p.size - 1;
    s.send(to, contribution(p) + to * n, n);
    s.receive(from, opens ? home : spare, n);
    s.wait();
    if (from < p.rank) {
      s.combine(home, opens ? home : spare, low, n);
      low = home;
    } else if (!opens) {
      s.combine(home, spare, home, n);
    }
  }
  if (p.rank + 1 < p.size) {
    s.combine(output, low, high, n);
  } else {
    s.copy(output, low, n);
  }
}

// Every block goes straight to its owner, all at once, and the owner follows the combining tree.
// 1 round; (p - 1) n elements.
void reduce_scatter_post_all(const problem& p, schedule& s) {
  const std::size_t n = p.count;
  const place inbox = s.scratch(p.size * n);
  exchange_with_all(p, s, contribution(p), inbox);
  const auto node = [&](const auto& self, int first, int last) -> place {
    if (last - first == 1) return (first == p.rank ? contribution(p) : inbox) + first * n;
    const int split = reduction_split(p.size, first, last);
    const place left = self(self, first, split), right = self(self, split, last);
    const place to = last - first == p.size ? output : inbox + first * n;
    s.combine(to, left, right, n);
    return to;
  };
  s.copy(output, node(node, 0, p.size), n);
}

constexpr algorithm reduce_scatter_table[] = {
    {collective::reduce_scatter, "recursive-halving", reduce_scatter_halving,
     reduce_scatter_halving_cost},
    {collective::reduce_scatter, "post-all", reduce_scatter_post_all, one_round_cost},
    {collective::reduce_scatter, "pairwise", reduce_scatter_pairwise, round_for_each_cost,
     ordering::rank_order},
};

}  // namespace

constinit const std::span<const algorithm> reduce_scatter_algorithms = reduce_scatter_table;

}  // namespace upsweep::collectives
