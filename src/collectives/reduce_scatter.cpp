// Reductions of p blocks, of which rank i gets block i.
#include "collectives/patterns.hpp"

namespace upsweep::collectives {
namespace {

// Recursive halving. Rank order makes neighbours merge first, which leaves the parts in
// bit-reversed order; a last round sends them home. On two ranks, 1 round and n elements.
// Otherwise log q + 1 + e rounds; p n elements on a power of two, or else at most (p + 2 q) n.
void reduce_scatter_halving(const problem& p, schedule& s) {
  if (p.size == 1) return s.copy(output, contribution(p), p.count);
  const leaf_team team(p.rank, p.size, 0);
  const std::size_t total = p.size * p.count;
  const place home = s.scratch(team.acts() ? total : 0);
  partial_result sum(s, contribution(p), home, total);

  // Bit reversal is its own inverse: the leaf whose part this one ends with holds this one's.
  const int twin = team.held(team.leaf, team.leaves).first;
  const int supplier = team.actor(twin);
  if (!team.fold(s, sum, total)) return s.wait(s.receive(supplier, output, p.count));
  team.halve(s, sum, [&](int leaf) { return team.first_rank(leaf) * p.count; });

  for (int owner = team.first_rank(twin); owner < team.first_rank(twin + 1); ++owner) {
    if (owner != p.rank) s.send(owner, home + owner * p.count, p.count);
  }
  if (supplier == p.rank) {
    s.copy(output, home + p.rank * p.count, p.count);
  } else {
    s.receive(supplier, output, p.count);
  }
  s.wait();
}
cost reduce_scatter_halving_cost(const problem& p) {
  const terms t(p);
  if (t.p <= 2) return {t.p - 1, (t.p - 1) * t.n};
  return {t.log_q + 1 + t.e, (t.p + t.e * 2 * t.q) * t.n};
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
cost reduce_scatter_pairwise_cost(const problem& p) {
  const terms t(p);
  return {t.p - 1, (t.p - 1) * t.n};
}

constexpr algorithm reduce_scatter_table[] = {
    {collective::reduce_scatter, "recursive-halving", reduce_scatter_halving,
     reduce_scatter_halving_cost},
    {collective::reduce_scatter, "pairwise", reduce_scatter_pairwise, reduce_scatter_pairwise_cost,
     ordering::rank_order},
};

}  // namespace

constinit const std::span<const algorithm> reduce_scatter_algorithms = reduce_scatter_table;

}  // namespace upsweep::collectives
