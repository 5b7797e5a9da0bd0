// Scans over the ranks: prefix networks with a rank on each wire.
#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include <upsweep/networks/network.hpp>

#include "collectives/patterns.hpp"

namespace upsweep::collectives {
namespace {

/// What one wire does in a level of its network.
struct wire_move {
  std::vector<std::size_t> readers;
  std::size_t sender;
};

std::vector<wire_move> moves_of(std::string_view name, int wire, int wires,
                                std::size_t first_level = 0) {
  const network net(name, wires);
  std::vector<wire_move> moves;
  for (std::size_t level = first_level; level < net.levels(); ++level) {
    const auto own = net.step_on(level, wire);
    wire_move move{net.readers(level, wire), own ? own->left : network::absent};
    if (own || !move.readers.empty()) moves.push_back(std::move(move));
  }
  return moves;
}

/// Wire 0 is on rank `base`. The last sends stay open, to overlap whatever comes next.
void play(const std::vector<wire_move>& moves, int rank, int base, std::size_t count,
          partial_result& sum, schedule& s) {
  for (const wire_move& move : moves) {
    if (!move.readers.empty()) s.wait();
    for (const std::size_t to : move.readers) s.send(base + static_cast<int>(to), sum.now(), count);
    if (move.sender != network::absent) sum.merge(rank, base + static_cast<int>(move.sender));
  }
  s.copy(sum.home(), sum.now(), count);
}

void scan_by_network(std::string_view name, std::size_t segment, const problem& p, schedule& s) {
  const auto moves = moves_of(name, p.rank, p.size);
  partial_result sum(s, {}, {}, 0);
  for (std::size_t done = 0; done < p.count; done += segment) {
    const std::size_t count = std::min(segment, p.count - done);
    sum.restart(contribution(p) + done, output + done, count);
    play(moves, p.rank, 0, count, sum, s);
  }
  s.wait();
}

template <cost (*Inclusive)(const problem&)>
cost shifted_cost(const problem& p) {
  if (p.size == 1) return {};
  const cost rest = Inclusive({.size = p.size - 1, .count = p.count});
  return {1 + rest.rounds, p.count + rest.elements};
}

// Kogge-Stone: each rank sends its partial result 1, 2, 4, ... ranks ahead. L rounds; L n
// elements.
void scan_doubling(const problem& p, schedule& s) { scan_by_network("kogge-stone", p.count, p, s); }

// The shift and the first level share a round: a contribution goes to the next two ranks. With
// L for p - 1 ranks, max(L, 1) rounds; (L + 1) n elements.
void exclusive_scan_doubling(const problem& p, schedule& s) {
  for (int to = p.rank + 1; to <= p.rank + 2 && to < p.size; ++to) {
    s.send(to, contribution(p), p.count);
  }
  if (p.rank == 0) return s.wait();
  const place nearer = p.in_place && p.rank + 1 < p.size ? s.scratch(p.count) : output;
  s.receive(p.rank - 1, nearer, p.count);
  partial_result sum(s, nearer, output, p.count);
  if (p.rank == 1) {
    s.wait();
  } else if (nearer == output) {
    sum.merge(p.rank, p.rank - 2);
  } else {
    const place farther = sum.spare(p.count);
    s.receive(p.rank - 2, farther, p.count);
    s.wait();
    s.combine(output, farther, nearer, p.count);
    sum.restart(output, output, p.count);
  }
  play(moves_of("kogge-stone", p.rank - 1, p.size - 1, 1), p.rank, 1, p.count, sum, s);
  s.wait();
}
cost exclusive_scan_doubling_cost(const problem& p) {
  const cost shifted = shifted_cost<binomial_cost>(p);
  return {shifted.rounds - (p.size > 2 ? 1 : 0), shifted.elements};
}

// Kogge-Stone again, two levels to a round: a rank combines the values of four, in the same
// grouping. The exclusive scan starts with those of the four ranks before it. ceil(L / 2) rounds;
// floor(3 L / 2) n elements, and n more if exclusive on over four ranks.
template <int Shift>
void scan_radix_4(const problem& p, schedule& s) {
  const place inbox = s.scratch(4 * p.count);
  place now = contribution(p);
  for (std::int64_t d = 1; d == 1 || d < p.size - Shift; d *= 4) {
    const int nearest = d == 1 ? Shift : 0, first_rank = Shift - nearest;
    if (p.rank < first_rank) return;
    std::array<place, 4> operands{now};  // the nearest first
    int held = 1 - nearest;
    for (int k = 1; k < nearest + 4 && p.rank - k * d >= first_rank; ++k, ++held) {
      s.receive(static_cast<int>(p.rank - k * d), operands[held] = inbox + held * p.count, p.count);
    }
    for (int k = 1; k < nearest + 4 && p.rank + k * d < p.size; ++k) {
      s.send(static_cast<int>(p.rank + k * d), now, p.count);
    }
    s.wait();
    if (held == 1) s.copy(output, operands[0], p.count);
    if (held >= 2) s.combine(output, operands[1], operands[0], p.count);
    if (held == 4) s.combine(operands[2], operands[3], operands[2], p.count);
    if (held >= 3) s.combine(output, operands[2], output, p.count);
    now = output;
  }
}
template <int Shift>
cost scan_radix_4_cost(const problem& p) {
  const cost inclusive = radix_4_cost(p);
  return {inclusive.rounds, inclusive.elements + (p.size > 4 ? Shift * p.count : 0)};
}

// Brent-Kung: an up-sweep and a down-sweep, with under 2 p messages in all. 2 log q - 1
// rounds, and one more from 1.5 q ranks; n log q elements. Exclusive: one round and n elements
// more than on p - 1 ranks.
void scan_tree(const problem& p, schedule& s) { scan_by_network("brent-kung", p.count, p, s); }
cost scan_tree_cost(const problem& p) {
  const terms t(p);
  if (t.p == 1) return {};
  const std::size_t extra = t.p >= t.q + t.q / 2 ? 1 : 0;
  return {2 * t.log_q - 1 + extra, t.log_q * t.n};
}

// Each rank first hands its contribution to the next, and ranks 1 onwards then scan. So rank r
// gets the very bits that the inclusive scan gives rank r - 1.
void exclusive_scan_tree(const problem& p, schedule& s) {
  const bool sends = p.rank + 1 < p.size;
  if (sends) s.send(p.rank + 1, contribution(p), p.count);
  if (p.rank > 0) {
    const place landing = p.in_place && sends ? s.scratch(p.count) : output;
    s.receive(p.rank - 1, landing, p.count);
    s.wait();
    partial_result sum(s, landing, output, p.count);
    play(moves_of("brent-kung", p.rank - 1, p.size - 1), p.rank, 1, p.count, sum, s);
  }
  s.wait();
}

std::size_t chain_segment(const problem& p) { return p.segment == 0 ? p.count : p.segment; }

// The serial network on k segments, each received while the one before is passed on.
// p - 2 + k rounds; n elements.
void scan_chain(const problem& p, schedule& s) {
  scan_by_network("serial", chain_segment(p), p, s);
}
void exclusive_scan_chain(const problem& p, schedule& s) {
  const std::size_t segment = std::min(chain_segment(p), p.count);
  const bool receives = p.rank > 0, sends = p.rank + 1 < p.size, relays = receives && sends;
  const place carry = s.scratch(relays ? segment : 0);
  const place spare = s.scratch(relays && p.in_place ? segment : 0);
  for (std::size_t done = 0; done < p.count; done += segment) {
    const std::size_t count = std::min(segment, p.count - done);
    const place landing = relays && p.in_place ? spare : output + done;
    if (receives) s.receive(p.rank - 1, landing, count);
    s.wait();
    if (relays) s.combine(carry, landing, contribution(p) + done, count);
    if (sends) s.send(p.rank + 1, relays ? carry : contribution(p) + done, count);
    s.copy(output + done, landing, count);
  }
  s.wait();
}
cost scan_chain_cost(const problem& p) {
  if (p.size == 1 || p.count == 0) return {};
  return {p.size - 2 + (p.count + chain_segment(p) - 1) / chain_segment(p), p.count};
}

constexpr algorithm scan_table[] = {
    {collective::scan, "recursive-doubling", scan_doubling, binomial_cost},
    {collective::scan, "radix-4", scan_radix_4<0>, scan_radix_4_cost<0>},
    {collective::scan, "tree", scan_tree, scan_tree_cost, ordering::rank_order},
    {collective::scan, "chain", scan_chain, scan_chain_cost, ordering::rank_order, true},
};
constexpr algorithm exclusive_scan_table[] = {
    {collective::exclusive_scan, "recursive-doubling", exclusive_scan_doubling,
     exclusive_scan_doubling_cost},
    {collective::exclusive_scan, "radix-4", scan_radix_4<1>, scan_radix_4_cost<1>},
    {collective::exclusive_scan, "tree", exclusive_scan_tree, shifted_cost<scan_tree_cost>,
     ordering::rank_order},
    {collective::exclusive_scan, "chain", exclusive_scan_chain, scan_chain_cost,
     ordering::rank_order, true},
};

}  // namespace

constinit const std::span<const algorithm> scan_algorithms = scan_table;
constinit const std::span<const algorithm> exclusive_scan_algorithms = exclusive_scan_table;

}  // namespace upsweep::collectives
