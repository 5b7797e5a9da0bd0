// Total exchanges: block j of rank i becomes block i of rank j.
#include <algorithm>

#include "collectives/patterns.hpp"

namespace upsweep::collectives {
namespace {

// Bruck's: a block that has i ranks to go hops by each power of two in i.
// L rounds; L floor(p / 2) n elements.
void alltoall_bruck(const problem& p, schedule& s) {
  const std::size_t n = p.count;
  const place by_distance = s.scratch(p.size * n);
  const place outbox = s.scratch(p.size / 2 * n), inbox = s.scratch(p.size / 2 * n);
  const std::size_t before = p.rank * n, after = (p.size - p.rank) * n;
  s.copy(by_distance, contribution(p) + before, after);
  s.copy(by_distance + after, contribution(p), before);
  for (int d = 1; d < p.size; d *= 2) {
    // Calls `body` on each run of the blocks that hop now, and returns their total length.
    const auto for_runs = [&](auto body) {
      std::size_t packed = 0;
      for (int i = d; i < p.size; i += 2 * d) {
        const std::size_t count = std::min(d, p.size - i) * n;
        body(by_distance + i * n, packed, count);
        packed += count;
      }
      return packed;
    };
    const std::size_t total = for_runs([&](place run, std::size_t packed, std::size_t count) {
      s.copy(outbox + packed, run, count);
    });
    s.send(wrap(p.rank + d, p.size), outbox, total);
    s.receive(wrap(p.rank - d, p.size), inbox, total);
    s.wait();
    for_runs([&](place run, std::size_t packed, std::size_t count) {
      s.copy(run, inbox + packed, count);
    });
  }
  for (int i = 0; i < p.size; ++i) {
    s.copy(output + wrap(p.rank - i, p.size) * n, by_distance + i * n, n);
  }
}
cost alltoall_bruck_cost(const problem& p) {
  const terms t(p);
  return {t.L, t.L * (t.p / 2) * t.n};
}

// The blocks to send, where no receive overwrites them.
place alltoall_blocks(const problem& p, schedule& s) {
  if (!p.in_place) return input;
  const place saved = s.scratch(p.size * p.count);
  s.copy(saved, output, p.size * p.count);
  return saved;
}

void alltoall_keep_own(const problem& p, schedule& s) {
  s.copy(output + p.rank * p.count, contribution(p) + p.rank * p.count, p.count);
}

// Start every receive and send at once. 1 round; (p - 1) n elements.
void alltoall_post_all(const problem& p, schedule& s) {
  exchange_with_all(p, s, alltoall_blocks(p, s), output);
  alltoall_keep_own(p, s);
}

// In round i the ranks swap in pairs: those whose exclusive or is i on a power of two, otherwise
// those whose sum is. In place it needs one block of scratch. p - 1 + e rounds; (p - 1) n elements.
void alltoall_pairwise(const problem& p, schedule& s) {
  const bool power_of_two = terms(p).e == 0;
  const place spare = s.scratch(p.in_place ? p.count : 0);
  for (int i = 0; i < p.size; ++i) {
    const int peer = power_of_two ? p.rank ^ i : wrap(i - p.rank, p.size);
    if (peer == p.rank) continue;
    const place block = output + peer * p.count;
    if (p.in_place) s.copy(spare, block, p.count);
    s.send(peer, p.in_place ? spare : input + peer * p.count, p.count);
    s.receive(peer, block, p.count);
    s.wait();
  }
  alltoall_keep_own(p, s);
}
cost alltoall_pairwise_cost(const problem& p) {
  const terms t(p);
  return {t.p - 1 + t.e, (t.p - 1) * t.n};
}

// In round i each rank sends to the one i ahead of it. p - 1 rounds; (p - 1) n elements.
void alltoall_shifted(const problem& p, schedule& s) {
  const place blocks = alltoall_blocks(p, s);
  for (int i = 1; i < p.size; ++i) {
    const int to = wrap(p.rank + i, p.size), from = wrap(p.rank - i, p.size);
    s.send(to, blocks + to * p.count, p.count);
    s.receive(from, output + from * p.count, p.count);
    s.wait();
  }
  alltoall_keep_own(p, s);
}

constexpr algorithm alltoall_table[] = {
    {collective::alltoall, "bruck", alltoall_bruck, alltoall_bruck_cost},
    {collective::alltoall, "post-all", alltoall_post_all, one_round_cost},
    {collective::alltoall, "pairwise", alltoall_pairwise, alltoall_pairwise_cost},
    {collective::alltoall, "shifted", alltoall_shifted, round_for_each_cost},
};

}  // namespace

constinit const std::span<const algorithm> alltoall_algorithms = alltoall_table;

}  // namespace upsweep::collectives
