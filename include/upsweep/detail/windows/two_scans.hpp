// The loop of sliding_reduce: for each block, a scan backwards and a scan forwards.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <utility>
#include <vector>

#include <upsweep/detail/memory/room.hpp>
#include <upsweep/detail/operators/scope.hpp>
#include <upsweep/detail/parallel/team.hpp>
#include <upsweep/detail/scan/arrays.hpp>
#include <upsweep/detail/windows/partials.hpp>
#include <upsweep/detail/windows/planner.hpp>

namespace upsweep::detail {

/// Reduces the windows of one run. `in_place` needs the run to be the only one.
template <class Op, class Partials, class Windows, class In, class Out>
void reduce_windows(const Partials& partials, const Windows windows, const window_run run, In in,
                    Out out, bool in_place) {
  using value = typename Partials::value_type;
  using T = typename Partials::partial_type;
  const auto read = [in](std::size_t i) -> T {
    return Partials::lift(detail::lift_at<value, Op>(advanced(in, i), i));
  };
  const auto join = [&partials](const T& a, const T& b) { return partials.combine(a, b); };
  // to[k] is of the k + 1 elements before `end`, for those that the window at `end` holds.
  const auto scan_backwards = [&](std::size_t end, T* to, const auto& between_steps) {
    const std::size_t count = end - windows.start(end);
    if (count == 0) return;
    T suffix = read(end - 1);
    for (std::size_t k = 1; k < count; ++k) {
      to[k - 1] = suffix;
      suffix = join(read(end - 1 - k), suffix);
      between_steps();
    }
    to[count - 1] = std::move(suffix);
  };

  room<T, stack_room> space(2 * run.suffixes, [&] { return read(run.first); });
  T* suffixes = space.data();
  T* next_suffixes = suffixes + run.suffixes;
  scan_backwards(run.first, suffixes, [] {});
  for (std::size_t i = run.first; i < run.last; ++i) {
    const std::size_t first = i, end = windows.block_end(first, run.last);
    T prefix = read(first);
    const auto write = [&] {
      const std::size_t start = windows.start(i);
      *advanced(out, i) = detail::lower<std::iter_value_t<Out>, Op>(
          Partials::lower(start < first ? join(suffixes[first - 1 - start], prefix) : prefix));
    };
    const auto step_forwards = [&] {
      write();
      prefix = join(prefix, read(++i));
    };
    // The two scans hide each other's latency, unless one would overwrite the other's input.
    if (end < run.last) {
      scan_backwards(end, next_suffixes, [&] {
        if (!in_place) step_forwards();
      });
    }
    while (i + 1 < end) step_forwards();  // NOLINT(bugprone-infinite-loop): it advances i
    write();
    std::swap(suffixes, next_suffixes);
  }
}

template <class T, class Windows, class In, class Out, class Op>
void slide(threads limit, In& x, const Windows& windows, Out& y, Op op) {
  const std::size_t n = checked_size(x, y);
  if (n == 0) return;
  limit = writers_of<begin_t<Out>>(limit);
  std::vector<window_run> runs = windows.plan(limit, n);
  const bool in_place = detail::overlap_of(x, y) != overlap::apart;
  if (in_place) {
    // A run reads the block before it, which another would have overwritten.
    runs = {{0, n, std::ranges::max(runs, {}, &window_run::suffixes).suffixes}};
  }
  const auto partials = detail::window_partials<T>(canonical<T>(std::move(op)));
  parallel::for_ranges(limit, runs.size(), 1, [&](std::size_t k, std::size_t) {
    [[maybe_unused]] const scope_for<Op, T> scope;
    reduce_windows<Op>(partials, windows, runs[k], detail::begin_of(x), detail::begin_of(y),
                       in_place);
  });
}

}  // namespace upsweep::detail
