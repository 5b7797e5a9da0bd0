// Scatters and gathers, each the reverse of the other.
#include "collectives/patterns.hpp"

namespace upsweep::collectives {
namespace {

std::size_t length_below(const branch& edge, const problem& p) {
  return (edge.last - edge.first) * p.count;
}

// Along the tree. L rounds; (p - 1) n elements.
void scatter_binomial(const problem& p, schedule& s) {
  const tree_position at(p.rank, p.size, p.root);
  const bool is_root = p.rank == p.root;
  place held = input;
  if (!is_root) {
    held = at.children().empty() ? output : s.scratch(length_below(at.parent, p));
    s.wait(s.receive(at.parent.peer, held, length_below(at.parent, p)));
  }
  const auto block = [&](int rank) { return held + (rank - at.parent.first) * p.count; };
  for (const branch& child : at.children()) {
    s.wait();
    s.send(child.peer, block(child.first), length_below(child, p));
  }
  if (!(is_root && p.in_place)) s.copy(output, block(p.rank), p.count);
  s.wait();
}

void gather_binomial(const problem& p, schedule& s) {
  const tree_position at(p.rank, p.size, p.root);
  const bool is_root = p.rank == p.root;
  if (!is_root && at.children().empty()) return s.wait(s.send(at.parent.peer, input, p.count));
  const place held = is_root ? output : s.scratch(length_below(at.parent, p));
  const auto block = [&](int rank) { return held + (rank - at.parent.first) * p.count; };
  s.copy(block(p.rank), is_root ? own_block(p) : input, p.count);
  for (const branch& child : at.children()) {
    s.receive(child.peer, block(child.first), length_below(child, p));
  }
  s.wait();
  if (!is_root) s.wait(s.send(at.parent.peer, held, length_below(at.parent, p)));
}

// Each block travels straight to its place, so no rank needs scratch. 1 round; (p - 1) n elements.
void scatter_linear(const problem& p, schedule& s) {
  if (p.rank != p.root) return s.wait(s.receive(p.root, output, p.count));
  for (int to = 0; to < p.size; ++to) {
    if (to != p.root) s.send(to, input + to * p.count, p.count);
  }
  if (!p.in_place) s.copy(output, input + p.root * p.count, p.count);
  s.wait();
}

void gather_linear(const problem& p, schedule& s) {
  if (p.rank != p.root) return s.wait(s.send(p.root, input, p.count));
  for (int from = 0; from < p.size; ++from) {
    if (from != p.root) s.receive(from, output + from * p.count, p.count);
  }
  s.copy(output + p.root * p.count, own_block(p), p.count);
  s.wait_in_order();
}

constexpr algorithm scatter_table[] = {
    {collective::scatter, "binomial", scatter_binomial, growing_runs_cost},
    {collective::scatter, "linear", scatter_linear, one_round_cost},
};
constexpr algorithm gather_table[] = {
    {collective::gather, "binomial", gather_binomial, growing_runs_cost},
    {collective::gather, "linear", gather_linear, one_round_cost},
};

}  // namespace

constinit const std::span<const algorithm> scatter_algorithms = scatter_table;
constinit const std::span<const algorithm> gather_algorithms = gather_table;

}  // namespace upsweep::collectives
