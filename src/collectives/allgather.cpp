// Gathers whose result every rank gets.
#include <algorithm>

#include "collectives/patterns.hpp"

namespace upsweep::collectives {
namespace {

// Each block goes round the ring. p - 1 rounds; (p - 1) n elements.
void allgather_ring(const problem& p, schedule& s) {
  const auto block = [&](int rank) { return output + wrap(rank, p.size) * p.count; };
  for (int round = 0; round < p.size - 1; ++round) {
    s.send(wrap(p.rank + 1, p.size), round == 0 ? own_block(p) : block(p.rank - round), p.count);
    s.receive(wrap(p.rank - 1, p.size), block(p.rank - round - 1), p.count);
    s.wait();
  }
  s.copy(block(p.rank), own_block(p), p.count);
}

// Bruck's: each rank doubles a run of blocks that starts with its own, then rotates it into
// place. L rounds; (p - 1) n elements.
void allgather_bruck(const problem& p, schedule& s) {
  const place run = s.scratch(p.size * p.count);
  s.copy(run, own_block(p), p.count);
  for (int d = 1; d < p.size; d *= 2) {
    const std::size_t count = std::min(d, p.size - d) * p.count;
    s.send(wrap(p.rank - d, p.size), run, count);
    s.receive(wrap(p.rank + d, p.size), run + d * p.count, count);
    s.wait();
  }
  const std::size_t before = p.rank * p.count, after = (p.size - p.rank) * p.count;
  s.copy(output + before, run, after);
  s.copy(output, run + after, before);
}

// The same, with the blocks in their final places: no scratch and no copies, but a run that passes
// the last rank takes two messages. L rounds; (p - 1) n elements.
void allgather_dissemination(const problem& p, schedule& s) {
  s.copy(output + p.rank * p.count, own_block(p), p.count);
  for (int d = 1; d < p.size; d *= 2) {
    const auto for_pieces = [&](int first, auto start) {
      const int blocks = std::min(d, p.size - d), unwrapped = std::min(blocks, p.size - first);
      start(output + first * p.count, unwrapped * p.count);
      start(output, (blocks - unwrapped) * p.count);
    };
    const int behind = wrap(p.rank - d, p.size), ahead = wrap(p.rank + d, p.size);
    for_pieces(ahead, [&](place to, std::size_t count) { s.receive(ahead, to, count); });
    for_pieces(p.rank, [&](place from, std::size_t count) { s.send(behind, from, count); });
    s.wait();
  }
}

// Exchange all that is held at distances 1, 2, 4, ... log q + 2 e rounds; (p - 1) n elements on a
// power of two, otherwise at most (p + 2 q - 2) n.
void allgather_doubling(const problem& p, schedule& s) {
  const leaf_team team(p.rank, p.size, 0);
  if (!team.acts()) {
    s.wait(s.send(team.mate(), own_block(p), p.count));
    s.wait(s.receive(team.mate(), output, p.size * p.count));
    return;
  }
  s.copy(output + p.rank * p.count, own_block(p), p.count);
  if (team.paired()) s.wait(s.receive(team.mate(), output + team.mate() * p.count, p.count));
  const auto start = [&](int leaf) { return team.first_rank(leaf) * p.count; };
  for (int d = 1; d < team.leaves; d *= 2) {
    const int own = team.leaf / d * d, other = own ^ d, peer = team.actor(team.leaf ^ d);
    s.send(peer, output + start(own), start(own + d) - start(own));
    s.receive(peer, output + start(other), start(other + d) - start(other));
    s.wait();
  }
  if (team.paired()) s.wait(s.send(team.mate(), output, p.size * p.count));
}
cost allgather_doubling_cost(const problem& p) {
  const terms t(p);
  return {t.log_q + 2 * t.e, (t.e == 0 ? t.p - 1 : t.p + 2 * t.q - 2) * t.n};
}

constexpr algorithm allgather_table[] = {
    {collective::allgather, "ring", allgather_ring, round_for_each_cost},
    {collective::allgather, "bruck", allgather_bruck, growing_runs_cost},
    {collective::allgather, "dissemination", allgather_dissemination, growing_runs_cost},
    {collective::allgather, "recursive-doubling", allgather_doubling, allgather_doubling_cost},
};

}  // namespace

constinit const std::span<const algorithm> allgather_algorithms = allgather_table;

}  // namespace upsweep::collectives
