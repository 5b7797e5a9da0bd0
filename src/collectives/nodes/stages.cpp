#include "collectives/nodes/stages.hpp"

#include <algorithm>
#include <cstdint>

namespace upsweep::collectives {
namespace {

/// The defaults, but for a broadcast whose rounds still cost more than its bytes on a slow network.
selection table_for_stages() {
  selection table;
  table.prefer(
      {.method = &find_algorithm(collective::broadcast, "radix-4"), .max_bytes = 32 << 10});
  return table;
}

}  // namespace

int index_in(std::span<const int> values, int value) {
  return static_cast<int>(std::ranges::find(values, value) - values.begin());
}

stages::stages(const problem& given, const placement& nodes, schedule& steps)
    : p(given),
      map(nodes),
      s(steps),
      node(map.node_of(p.rank)),
      mates(map.ranks_on(node)),
      local(index_in(mates, p.rank)) {
  s.keep_whole(mates);
}

std::vector<int> stages::leaders() const {
  std::vector<int> all(map.nodes());
  for (int i = 0; i < map.nodes(); ++i) all[i] = leader_of(i);
  return all;
}

void stages::within_node(collective kind, place in, place out, std::size_t count, int root,
                         operator_class op) const {
  const auto by_messages = [&] { among(mates, kind, in, out, count, root, op); };
  if (mates.size() == 1) return by_messages();
  if (count != 0) s.on_node({kind, in, out, count, index_in(mates, root)}, by_messages);
}

void stages::among(std::span<const int> group, collective kind, place in, place out,
                   std::size_t count, int root, operator_class op) const {
  using enum collective;
  problem part{index_in(group, p.rank), static_cast<int>(group.size()), index_in(group, root),
               count};
  const std::size_t own = part.rank * count;
  const bool gathers = kind == gather || kind == allgather;
  part.in_place = blocks_of(kind, part.rank, part.size, part.root).out != 0 &&
                  in + (kind == scatter ? own : 0) == out + (gathers ? own : 0);

  static const selection defaults = table_for_stages();
  const bool crosses = std::ranges::any_of(group, [&](int r) { return map.node_of(r) != node; });
  const choice chosen =
      defaults.choose(kind, part.size, count * p.element_bytes, op, crosses ? part.size : 1);
  part.segment = chosen.segment_bytes / p.element_bytes;
  schedule steps;
  chosen.method->build(part, steps);
  s.append(steps, group, in, out);
}

std::vector<fork> forks_above(int member, int members, int radix) {
  std::vector<fork> path;
  for (int first = 0, size = members; size > 1;) {
    std::int64_t most_below = 1;
    while (most_below * radix < size) most_below *= radix;
    const auto children = static_cast<int>((size + most_below - 1) / most_below);
    fork& vertex = path.emplace_back();
    for (int i = 0; i <= children; ++i) {
      vertex.edges.push_back(first + static_cast<int>(cut(size, children, i)));
      if (vertex.edges[i] <= member) vertex.own = i;
    }
    first = vertex.edges[vertex.own];
    size = vertex.edges[vertex.own + 1] - first;
  }
  std::ranges::reverse(path);
  return path;
}

}  // namespace upsweep::collectives
