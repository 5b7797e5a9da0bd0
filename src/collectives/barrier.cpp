// Barriers.
#include <algorithm>
#include <cstdint>

#include "collectives/patterns.hpp"

namespace upsweep::collectives {
namespace {

// Each rank signals the one 1, 2, 4, ... ahead of it. L rounds.
void barrier_dissemination(const problem& p, schedule& s) {
  for (int d = 1; d < p.size; d *= 2) {
    s.signal(wrap(p.rank + d, p.size));
    s.await_signal(wrap(p.rank - d, p.size));
    s.wait();
  }
}
cost barrier_dissemination_cost(const problem& p) { return {terms(p).L, 0}; }

// Each rank signals the three that are 1, 4, 16, ... apart ahead of it. ceil(L / 2) rounds.
void barrier_radix_4(const problem& p, schedule& s) {
  for (std::int64_t d = 1; d < p.size; d *= 4) {
    const std::int64_t end = std::min<std::int64_t>(4 * d, p.size);
    for (auto i = d; i < end; i += d) s.await_signal(wrap(p.rank - static_cast<int>(i), p.size));
    for (auto i = d; i < end; i += d) s.signal(wrap(p.rank + static_cast<int>(i), p.size));
    s.wait();
  }
}
cost barrier_radix_4_cost(const problem& p) { return {radix_4_cost(p).rounds, 0}; }

// Losers report to winners, and the champion's release goes back down. 2 L rounds, but only
// 2 (p - 1) messages in all.
void barrier_tournament(const problem& p, schedule& s) {
  const tree_position at(p.rank, p.size, 0);
  for (const branch& child : at.children()) s.await_signal(child.peer);
  s.wait();
  if (at.parent.peer >= 0) {
    s.wait(s.signal(at.parent.peer));
    s.wait(s.await_signal(at.parent.peer));
  }
  for (const branch& child : at.children()) s.wait(s.signal(child.peer));
}
cost barrier_tournament_cost(const problem& p) { return {2 * terms(p).L, 0}; }

constexpr algorithm barrier_table[] = {
    {collective::barrier, "dissemination", barrier_dissemination, barrier_dissemination_cost},
    {collective::barrier, "radix-4", barrier_radix_4, barrier_radix_4_cost},
    {collective::barrier, "tournament", barrier_tournament, barrier_tournament_cost},
};

}  // namespace

constinit const std::span<const algorithm> barrier_algorithms = barrier_table;

}  // namespace upsweep::collectives
