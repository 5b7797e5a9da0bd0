// Long scans that keep the fixed grouping.
#include <utility>

#include "collectives/nodes/stages.hpp"

namespace upsweep::collectives {

// Each rank gets one of p parts from every rank, runs the whole Kogge-Stone network on those, and
// sends the results back. In that grouping no two ranks share a carry, so a node needs k arrays
// from the others, and the network over messages sends it as many on each of 1 + log2 N levels.
// Here under 2 k n elements cross into a node, on any placement. 2 p messages a rank; 2 n of
// scratch.
void scan_by_transposing(const stages& at, collective kind) {
  const problem& p = at.p;
  schedule& s = at.s;
  const int shift = kind == collective::exclusive_scan ? 1 : 0, wires = p.size - shift;
  const auto start = [&](int rank) { return cut(p.count, p.size, rank); };
  const auto length = [&](int rank) { return start(rank + 1) - start(rank); };
  const std::size_t m = length(p.rank);
  // This rank's part of wire i is at `row + i m`, and rank r's own wire is r - `skipped`.
  const auto transpose = [&](place row, place own, int skipped, bool inwards) {
    const auto has_wire = [&](int rank) { return rank >= skipped && rank - skipped < wires; };
    for (int i = 1; i < p.size; ++i) {
      const int from = wrap(p.rank - i, p.size);
      if (inwards && has_wire(from)) s.receive(from, row + (from - skipped) * m, m);
      if (!inwards && has_wire(p.rank)) s.receive(from, own + start(from), length(from));
    }
    for (int i = 1; i < p.size; ++i) {
      const int to = wrap(p.rank + i, p.size);
      if (inwards && has_wire(p.rank)) s.send(to, own + start(to), length(to));
      if (!inwards && has_wire(to)) s.send(to, row + (to - skipped) * m, m);
    }
    if (has_wire(p.rank)) {
      const place in_row = row + (p.rank - skipped) * m, in_own = own + start(p.rank);
      inwards ? s.copy(in_row, in_own, m) : s.copy(in_own, in_row, m);
    }
    s.wait_in_order();
  };

  place now = s.scratch(wires * m), next = s.scratch(wires * m);
  transpose(now, contribution(p), 0, true);
  for (int d = 1; d < wires; d *= 2) {
    s.copy(next, now, d * m);
    s.combine(next + d * m, now, now + d * m, (wires - d) * m);
    std::swap(now, next);
  }
  transpose(now, output, shift, false);
}

}  // namespace upsweep::collectives
