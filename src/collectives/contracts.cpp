// What each collective must do, in the checker's terms.
#include <algorithm>
#include <string>

#include <upsweep/collectives/checker.hpp>
#include <upsweep/collectives/grouping.hpp>

namespace upsweep::collectives {

contract contract_of(collective kind, const problem& p) {
  using enum collective;
  const std::size_t n = p.count, own = p.rank * n;
  const block_counts blocks = blocks_of(kind, p.rank, p.size, p.root);
  contract c{blocks.in * n, blocks.out * n};
  contents given{input, c.input_size, 0, p.rank, p.rank + 1};
  if (kind == broadcast && p.rank == p.root) {
    given = {output, n, 0, p.rank, p.rank + 1};
  } else if (p.in_place && blocks.in != 0 && blocks.out != 0) {
    if (kind == scatter) return {c.input_size, 0, {given}, {}};
    given.at = kind == gather || kind == allgather ? output + own : output;
    if (kind == reduce_scatter) c.output_size = c.input_size;
    c.input_size = 0;
  }
  c.before = {given};

  if (blocks.out == 0) return c;
  if (kind == broadcast || kind == scatter) {
    c.after = {{output, n, kind == scatter ? own : 0, p.root, p.root + 1}};
  } else if (!has_operator(kind)) {
    for (int r = 0; r < p.size; ++r) {
      c.after.push_back({output + r * n, n, kind == alltoall ? own : 0, r, r + 1});
    }
  } else if (kind == exclusive_scan && p.rank == 0) {
    // Its output is left alone.
    if (p.in_place) c.after = {given};
    if (!p.in_place) c.output_size = 0;
  } else {
    const int last = kind == scan ? p.rank + 1 : kind == exclusive_scan ? p.rank : p.size;
    c.after = {{output, n, kind == reduce_scatter ? own : 0, 0, last}};
    if (c.output_size > n)
      c.after.push_back({output + n, c.output_size - n, n, p.rank, p.rank + 1});
  }
  return c;
}

findings check(const algorithm& method, problem p, std::size_t longest_message) {
  if (p.size < 1 || p.root < 0 || p.root >= p.size) {
    throw std::invalid_argument("upsweep: root " + std::to_string(p.root) + " is not one of " +
                                std::to_string(p.size) + " ranks");
  }
  if (p.nodes != nullptr && p.nodes->ranks() != p.size) {
    throw std::invalid_argument("upsweep: the placement has " + std::to_string(p.nodes->ranks()) +
                                " ranks, but the problem has " + std::to_string(p.size));
  }
  std::vector<schedule> schedules(p.size);
  std::vector<contract> contracts;
  for (p.rank = 0; p.rank < p.size; ++p.rank) {
    schedules[p.rank].clear(longest_message);
    method.build(p, schedules[p.rank]);
    contracts.push_back(contract_of(method.kind, p));
  }
  p.rank = 0;

  const auto split = [&](int first, int last) {
    return is_scan(method.kind) ? scan_split(first, last) : reduction_split(p.size, first, last);
  };
  check_options options{split, method.kind == collective::barrier, p.nodes};
  findings found = check(schedules, contracts, options);
  if (method.node_aware) {
    options.shares_memory = true;
    found.order = std::min(found.order, check(schedules, contracts, options).order);
  }

  if (found.order < method.order) {
    throw schedule_error(found.order == ordering::any
                             ? "upsweep: the operands are not combined in rank order"
                             : "upsweep: the grouping is not the canonical one");
  }
  const cost stated = method.stated_cost(p);
  if (found.measured.rounds > stated.rounds || found.measured.elements > stated.elements) {
    const auto text = [](cost c) {
      return std::to_string(c.rounds) + " rounds and " + std::to_string(c.elements) + " elements";
    };
    throw schedule_error("upsweep: it takes " + text(found.measured) + ", but its stated cost is " +
                         text(stated));
  }
  return found;
}

}  // namespace upsweep::collectives
