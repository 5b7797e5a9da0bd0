// Reductions to a root.
#include <array>

#include "collectives/patterns.hpp"

namespace upsweep::collectives {
namespace {

partial_result reduce_start(const problem& p, schedule& s, bool combines) {
  if (p.rank == p.root) return {s, contribution(p), output, p.count};
  return {s, input, s.scratch(combines ? p.count : 0), p.count};
}

// Up the combining tree. L rounds; L n elements.
void reduce_binomial(const problem& p, schedule& s) {
  const tree_position at(p.rank, p.size, p.root);
  const auto children = at.children();
  partial_result sum = reduce_start(p, s, !children.empty());
  for (std::size_t i = children.size(); i-- > 0;) sum.merge(p.rank, children[i].peer);
  if (p.rank == p.root) {
    s.copy(output, sum.now(), p.count);
  } else {
    s.wait(s.send(at.parent.peer, sum.now(), p.count));
  }
}

// The same, two levels to a round: a node's holder takes the four nodes below its children.
// ceil(L / 2) rounds; floor(3 L / 2) n elements.
void reduce_radix_4(const problem& p, schedule& s) {
  const auto holder = [&](int first, int last) { return holder_of(first, last, p.root); };
  const auto split = [&](int first, int last) {
    return last - first == 1 ? last : reduction_split(p.size, first, last);
  };
  partial_result sum = reduce_start(p, s, true);
  const place inbox = s.scratch(4 * p.count);
  const auto reduce_node = [&](const auto& self, int first, int last) -> void {
    if (last - first == 1) return;
    const int middle = split(first, last), above = holder(first, last);
    const std::array edge{first, split(first, middle), middle, split(middle, last), last};
    int own = 0;
    while (edge[own + 1] <= p.rank) ++own;
    self(self, edge[own], edge[own + 1]);
    if (above != p.rank) {
      if (holder(edge[own], edge[own + 1]) == p.rank) s.wait(s.send(above, sum.now(), p.count));
      return;
    }
    std::array<place, 4> operands;
    for (int i = 0; i < 4; ++i) {
      operands[i] = i == own ? sum.now() : inbox + i * p.count;
      if (i == own || edge[i] == edge[i + 1]) continue;
      s.receive(holder(edge[i], edge[i + 1]), operands[i], p.count);
    }
    s.wait_in_order();
    for (const int i : {0, 2}) {
      if (edge[i + 1] == edge[i + 2]) continue;
      s.combine(inbox + i * p.count, operands[i], operands[i + 1], p.count);
      operands[i] = inbox + i * p.count;
    }
    s.combine(sum.home(), operands[0], operands[2], p.count);
    sum.restart(sum.home(), sum.home(), p.count);
  };
  reduce_node(reduce_node, 0, p.size);
  if (p.rank == p.root) s.copy(output, sum.now(), p.count);
}

// Rabenseifner's: reduce-scatter by recursive halving, then gather the parts by retracing it.
// 2 log q + e rounds; 2 (q - 1) n / q + e n elements.
void reduce_rabenseifner(const problem& p, schedule& s) {
  const leaf_team team(p.rank, p.size, p.root);
  partial_result sum = reduce_start(p, s, true);
  const auto start = [&](int part) { return cut(p.count, team.leaves, part); };
  if (!team.halve(s, sum, start)) return;
  if (p.size == 1) s.copy(output, sum.now(), p.count);

  const int from_root = team.leaf ^ team.leaf_of(p.root);
  for (int d = team.leaves / 2; d > 0; d /= 2) {
    const bool sends = (from_root & d) != 0;
    const auto [first, last] = team.held(sends ? team.leaf : team.leaf ^ d, 2 * d);
    const int peer = team.actor(team.leaf ^ d);
    const place parts = sum.home() + start(first);
    const std::size_t count = start(last) - start(first);
    s.wait(sends ? s.send(peer, parts, count) : s.receive(peer, parts, count));
    if (sends) return;
  }
}
cost reduce_rabenseifner_cost(const problem& p) {
  const terms t(p);
  return {2 * t.log_q + t.e, 2 * (t.q - 1) * t.part(t.q) + t.e * t.n};
}

constexpr algorithm reduce_table[] = {
    {collective::reduce, "binomial", reduce_binomial, binomial_cost},
    {collective::reduce, "radix-4", reduce_radix_4, radix_4_cost},
    {collective::reduce, "rabenseifner", reduce_rabenseifner, reduce_rabenseifner_cost},
};

}  // namespace

constinit const std::span<const algorithm> reduce_algorithms = reduce_table;

}  // namespace upsweep::collectives
