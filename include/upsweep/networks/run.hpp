// Running a network on data: level by level, or as a task graph.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include <upsweep/detail/networks/runners.hpp>
#include <upsweep/networks/network.hpp>
#include <upsweep/scan/scan.hpp>

namespace upsweep {

/// Scans `x` into `y` with the grouping of `net`, each level in parallel, in memory for two
/// levels of wires. `y` is written last, so it may be `x`, and is untouched if `op` throws.
/// Throws std::invalid_argument on a wrong size or a partial overlap, or if `net` fails check().
template <input_array X, output_array Y, scan_operator<X, Y> Op = plus>
void run_levels(threads limit, const network& net, X&& x, Y&& y, Op op = {}) {
  using T = scan_t<X, Y, Op>;
  using wire = detail::wire<T>;
  using steps = std::span<const network::step>;
  detail::check_runnable(net, detail::checked_size(x, y));
  if (net.size() == 0) return;
  const auto combine = canonical<T>(std::move(op));
  constexpr bool cheap = detail::number<T> && detail::builtin_operator<canonical_t<Op, T>>;

  // T may have no default, so the first input stands in wherever no step will look.
  std::vector<wire> wires;
  wires.reserve(net.wires());
  for (auto in = std::ranges::begin(x); wires.size() < net.size(); ++in) {
    wires.push_back({detail::lift_at<T, Op>(in, wires.size())});
  }
  const wire unused = wires.front();
  wires.resize(net.wires(), unused);
  std::vector<wire> buffer;

  for (std::size_t level = 0; level < net.levels(); ++level) {
    const bool buffered = net.needs_buffer(level);
    if (buffered && buffer.size() < net.step_count(level)) {
      buffer.resize(net.step_count(level), unused);
    }
    detail::for_step_runs(limit, net, level, cheap, [&](std::size_t k, steps run) {
      for (const network::step& s : run) {
        T& result = (buffered ? buffer[k++] : wires[s.wire]).value;
        if (s.combines()) {
          result = static_cast<T>(
              combine(std::as_const(wires[s.left].value), std::as_const(wires[s.right].value)));
        } else {
          const std::size_t kept = std::min(s.left, s.right);
          if (kept != network::absent) result = wires[kept].value;
        }
      }
    });
    if (!buffered) continue;
    detail::for_step_runs(limit, net, level, cheap, [&](std::size_t k, steps run) {
      for (const network::step& s : run) wires[s.wire] = std::move(buffer[k++]);
    });
  }

  auto out = std::ranges::begin(y);
  for (std::size_t i = 0; i < net.size(); ++i, ++out) {
    *out = detail::lower<std::ranges::range_value_t<Y>, Op>(std::move(wires[i].value));
  }
}

template <input_array X, output_array Y, scan_operator<X, Y> Op = plus>
void run_levels(const network& net, X&& x, Y&& y, Op op = {}) {
  run_levels(threads(), net, x, y, std::move(op));
}

/// As run_levels(), with the same bits, but starts each operation as soon as its operands are
/// ready: for operators that take ten microseconds or more. It keeps a few words for every
/// operation, and frees each value after its last use.
template <input_array X, output_array Y, scan_operator<X, Y> Op = plus>
void run_tasks(threads limit, const network& net, X&& x, Y&& y, Op op = {}) {
  using T = scan_t<X, Y, Op>;
  detail::check_runnable(net, detail::checked_size(x, y));
  const auto combine = canonical<T>(std::move(op));
  const detail::task_graph graph(net);

  std::vector<std::unique_ptr<T>> values;
  values.reserve(graph.values());
  for (auto in = std::ranges::begin(x); values.size() < net.size(); ++in) {
    values.push_back(std::make_unique<T>(detail::lift_at<T, Op>(in, values.size())));
  }
  values.resize(graph.values());
  graph.run(
      limit,
      [&](std::size_t result, std::size_t left, std::size_t right) {
        values[result] = std::make_unique<T>(
            static_cast<T>(combine(std::as_const(*values[left]), std::as_const(*values[right]))));
      },
      [&](std::size_t spent) { values[spent].reset(); });

  auto out = std::ranges::begin(y);
  for (const std::size_t output : graph.outputs()) {
    *out++ = detail::lower<std::ranges::range_value_t<Y>, Op>(std::move(*values[output]));
  }
}

template <input_array X, output_array Y, scan_operator<X, Y> Op = plus>
void run_tasks(const network& net, X&& x, Y&& y, Op op = {}) {
  run_tasks(threads(), net, x, y, std::move(op));
}

}  // namespace upsweep
