// Scatter and gather along the tree, each the reverse of the other. L rounds; (p - 1) n elements.
#include "collectives/patterns.hpp"

namespace upsweep::collectives {
namespace {

std::size_t length_below(const branch& edge, const problem& p) {
  return (edge.last - edge.first) * p.count;
}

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

cost scatter_gather_cost(const problem& p) {
  const terms t(p);
  return {t.L, (t.p - 1) * t.n};
}

constexpr algorithm scatter_table[] = {
    {collective::scatter, "binomial", scatter_binomial, scatter_gather_cost},
};
constexpr algorithm gather_table[] = {
    {collective::gather, "binomial", gather_binomial, scatter_gather_cost},
};

}  // namespace

constinit const std::span<const algorithm> scatter_algorithms = scatter_table;
constinit const std::span<const algorithm> gather_algorithms = gather_table;

}  // namespace upsweep::collectives
