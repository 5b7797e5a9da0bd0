// Broadcasts.
#include <algorithm>
#include <cstdint>

#include "collectives/patterns.hpp"

namespace upsweep::collectives {
namespace {

// Down the tree. L rounds; L n elements.
void broadcast_binomial(const problem& p, schedule& s) {
  const tree_position at(p.rank, p.size, p.root);
  if (at.parent.peer >= 0) s.wait(s.receive(at.parent.peer, output, p.count));
  for (const branch& child : at.children()) s.wait(s.send(child.peer, output, p.count));
}

// Down a tree in which a rank sends to three others at once, which halves the latency of a short
// message. ceil(L / 2) rounds; floor(3 L / 2) n elements.
void broadcast_radix_4(const problem& p, schedule& s) {
  const std::int64_t own = wrap(p.rank - p.root, p.size);
  const auto rank_at = [&](std::int64_t i) { return static_cast<int>((p.root + i) % p.size); };
  std::int64_t span = 1;  // of the subtree
  while (span < p.size && own % (4 * span) == 0) span *= 4;
  if (own != 0) s.wait(s.receive(rank_at(own - own % (4 * span)), output, p.count));
  for (std::int64_t d = span / 4; d > 0; d /= 4) {
    for (std::int64_t child = own + d; child < own + 4 * d && child < p.size; child += d) {
      s.send(rank_at(child), output, p.count);
    }
    s.wait();
  }
}

// Van de Geijn's: scatter p parts down the tree, then allgather them at distances 1, 2, 4, ...
// No rank is sent a part that the scatter left with it. 2 L rounds; 2 (p - 1) n / p elements.
void broadcast_scatter_allgather(const problem& p, schedule& s) {
  const auto transfer = [&](action what, int peer, int first, int last) {
    if (first >= last) return;
    const std::size_t start = cut(p.count, p.size, first);
    const std::size_t count = cut(p.count, p.size, last) - start;
    what == action::send ? s.send(peer, output + start, count)
                         : s.receive(peer, output + start, count);
  };
  const tree_position at(p.rank, p.size, p.root);
  if (at.parent.peer >= 0) {
    transfer(action::receive, at.parent.peer, at.parent.first, at.parent.last);
    s.wait();
  }
  for (const branch& child : at.children()) {
    transfer(action::send, child.peer, child.first, child.last);
    s.wait();
  }

  for (int d = 1; d < p.size; d *= 2) {
    // The receiver gets the parts from the sender's own onwards, round the ring.
    const auto forward = [&](action what, int peer, int sender, const branch& held) {
      const auto missing = [&](int first, int last) {
        transfer(what, peer, first, std::min(last, held.first));
        transfer(what, peer, std::max(first, held.last), last);
      };
      const int end = sender + std::min(d, p.size - d);
      missing(sender, std::min(end, p.size));
      missing(0, end - p.size);
    };
    const int behind = wrap(p.rank - d, p.size), ahead = wrap(p.rank + d, p.size);
    forward(action::send, behind, p.rank, tree_position(behind, p.size, p.root).parent);
    forward(action::receive, ahead, ahead, at.parent);
    s.wait();
  }
}
cost broadcast_scatter_allgather_cost(const problem& p) {
  const terms t(p);
  return {2 * t.L, 2 * (t.p - 1) * t.part(t.p)};
}

constexpr algorithm broadcast_table[] = {
    {collective::broadcast, "binomial", broadcast_binomial, binomial_cost},
    {collective::broadcast, "radix-4", broadcast_radix_4, radix_4_cost},
    {collective::broadcast, "scatter-allgather", broadcast_scatter_allgather,
     broadcast_scatter_allgather_cost},
};

}  // namespace

constinit const std::span<const algorithm> broadcast_algorithms = broadcast_table;

}  // namespace upsweep::collectives
