// Reductions whose result every rank gets.
#include "collectives/patterns.hpp"

namespace upsweep::collectives {
namespace {

// Folds the pairs, runs `among_leaves`, and hands each pair's result to its other rank.
template <class Body>
void allreduce_on_leaves(const problem& p, schedule& s, Body among_leaves) {
  const leaf_team team(p.rank, p.size, 0);
  partial_result sum(s, contribution(p), output, p.count);
  if (!team.fold(s, sum, p.count)) return s.wait(s.receive(team.mate(), output, p.count));
  among_leaves(team, sum);
  s.copy(output, sum.now(), p.count);
  if (team.paired()) s.wait(s.send(team.mate(), output, p.count));
}

// Exchange and combine everything at distances 1, 2, 4, ...
// log q + 2 e rounds; (log q + e) n elements.
void allreduce_doubling(const problem& p, schedule& s) {
  allreduce_on_leaves(p, s, [&](const leaf_team& team, partial_result& sum) {
    for (int d = 1; d < team.leaves; d *= 2) {
      const int peer = team.actor(team.leaf ^ d);
      s.send(peer, sum.now(), p.count);
      sum.merge(p.rank, peer);
    }
  });
}
cost allreduce_doubling_cost(const problem& p) {
  const terms t(p);
  return {t.log_q + 2 * t.e, (t.log_q + t.e) * t.n};
}

// Rabenseifner's: reduce-scatter by recursive halving, then allgather by retracing it.
// 2 log q + 2 e rounds; 2 (q - 1) n / q + e n elements.
void allreduce_rabenseifner(const problem& p, schedule& s) {
  allreduce_on_leaves(p, s, [&](const leaf_team& team, partial_result& sum) {
    const auto start = [&](int part) { return cut(p.count, team.leaves, part); };
    team.halve(s, sum, start);
    for (int d = team.leaves / 2; d > 0; d /= 2) {
      const auto own = team.held(team.leaf, 2 * d), other = team.held(team.leaf ^ d, 2 * d);
      const int peer = team.actor(team.leaf ^ d);
      s.send(peer, output + start(own.first), start(own.last) - start(own.first));
      s.receive(peer, output + start(other.first), start(other.last) - start(other.first));
      s.wait();
    }
  });
}
cost allreduce_rabenseifner_cost(const problem& p) {
  const terms t(p);
  return {2 * t.log_q + 2 * t.e, 2 * (t.q - 1) * t.part(t.q) + t.e * t.n};
}

// Each of p parts goes round the ring once to be combined, and once more to be copied. The parts
// start on different ranks, so the operator must commute. 2 (p - 1) rounds; 2 (p - 1) n / p
// elements.
void allreduce_ring(const problem& p, schedule& s) {
  if (p.size == 1) return s.copy(output, contribution(p), p.count);
  const int next = wrap(p.rank + 1, p.size), previous = wrap(p.rank - 1, p.size);
  const auto start = [&](int part) { return cut(p.count, p.size, part); };
  const auto length = [&](int part) { return start(part + 1) - start(part); };
  const place spare = s.scratch(p.in_place ? terms(p).part(p.size) : 0);
  int sent = p.rank;
  for (int round = 0; round < 2 * (p.size - 1); ++round) {
    const int got = wrap(sent - 1, p.size);
    const bool combines = round < p.size - 1;
    const place result = output + start(got);
    const place landing = combines && p.in_place ? spare : result;
    s.send(next, (round == 0 ? contribution(p) : output) + start(sent), length(sent));
    s.receive(previous, landing, length(got));
    s.wait();
    if (combines) s.combine(result, landing, contribution(p) + start(got), length(got));
    sent = got;
  }
}
cost allreduce_ring_cost(const problem& p) {
  const terms t(p);
  return {2 * (t.p - 1), 2 * (t.p - 1) * t.part(t.p)};
}

constexpr algorithm allreduce_table[] = {
    {collective::allreduce, "recursive-doubling", allreduce_doubling, allreduce_doubling_cost},
    {collective::allreduce, "rabenseifner", allreduce_rabenseifner, allreduce_rabenseifner_cost},
    {collective::allreduce, "ring", allreduce_ring, allreduce_ring_cost, ordering::any},
};

}  // namespace

constinit const std::span<const algorithm> allreduce_algorithms = allreduce_table;

}  // namespace upsweep::collectives
