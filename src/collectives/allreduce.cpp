// Reductions whose result every rank gets.
#include <algorithm>
#include <array>

#include "collectives/patterns.hpp"

namespace upsweep::collectives {
namespace {

// Runs `among_leaves`, which folds the pairs first, and hands each pair's result to its other rank.
template <class Body>
void allreduce_on_leaves(const problem& p, schedule& s, Body among_leaves) {
  const leaf_team team(p.rank, p.size, 0);
  partial_result sum(s, contribution(p), output, p.count);
  among_leaves(team, sum);
  if (!team.acts()) return s.wait(s.receive(team.mate(), output, p.count));
  s.copy(output, sum.now(), p.count);
  if (team.paired()) s.wait(s.send(team.mate(), output, p.count));
}

// Exchange and combine everything at distances 1, 2, 4, ...
// log q + 2 e rounds; (log q + e) n elements.
void allreduce_doubling(const problem& p, schedule& s) {
  allreduce_on_leaves(p, s, [&](const leaf_team& team, partial_result& sum) {
    if (!team.fold(s, sum, p.count)) return;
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

// The same among four ranks at once, for short messages. ceil(log q / 2) + 2 e rounds;
// (floor(3 log q / 2) + e) n elements.
void allreduce_radix_4(const problem& p, schedule& s) {
  allreduce_on_leaves(p, s, [&](const leaf_team& team, partial_result& sum) {
    if (!team.fold(s, sum, p.count)) return;
    const place inbox = s.scratch(4 * p.count);
    for (int d = 1, members = 1; d < team.leaves; d *= members) {
      members = std::min(4, team.leaves / d);
      const int own = team.leaf / d % members;
      std::array<place, 4> operands;
      operands[own] = sum.now();
      for (int i = 1; i < members; ++i) {
        s.receive(team.actor(team.leaf ^ (i * d)), operands[own ^ i] = inbox + i * p.count,
                  p.count);
      }
      for (int i = 1; i < members; ++i) s.send(team.actor(team.leaf ^ (i * d)), sum.now(), p.count);
      s.wait();
      if (members == 4) {
        s.combine(inbox, operands[0], operands[1], p.count);
        s.combine(output, operands[2], operands[3], p.count);
        operands = {inbox, output};
      }
      s.combine(output, operands[0], operands[1], p.count);
      sum.restart(output, output, p.count);
    }
  });
}
cost allreduce_radix_4_cost(const problem& p) {
  const terms t(p);
  const cost among_leaves = radix_4_cost({.size = static_cast<int>(t.q), .count = t.n});
  return {among_leaves.rounds + 2 * t.e, among_leaves.elements + t.e * t.n};
}

// Rabenseifner's: reduce-scatter by recursive halving, then allgather by retracing it.
// 2 log q + 2 e rounds; 2 (q - 1) n / q + e n elements.
void allreduce_rabenseifner(const problem& p, schedule& s) {
  allreduce_on_leaves(p, s, [&](const leaf_team& team, partial_result& sum) {
    const auto start = [&](int part) { return cut(p.count, team.leaves, part); };
    if (!team.halve(s, sum, start)) return;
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
    {collective::allreduce, "radix-4", allreduce_radix_4, allreduce_radix_4_cost},
    {collective::allreduce, "rabenseifner", allreduce_rabenseifner, allreduce_rabenseifner_cost},
    {collective::allreduce, "ring", allreduce_ring, allreduce_ring_cost, ordering::any},
};

}  // namespace

constinit const std::span<const algorithm> allreduce_algorithms = allreduce_table;

}  // namespace upsweep::collectives
