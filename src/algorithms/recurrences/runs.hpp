// The runs of one recurrence, taken as slices where they lie.
#pragma once

#include "algorithms/recurrences/rows.hpp"

namespace upsweep::detail::recurrence {

inline constexpr std::size_t head_runs = rule::head_size / run_size;

// Up to here the arrays stay in the level 2 cache between two passes, which then cost less than
// staging tiles does.
inline constexpr std::size_t most_short_runs = 128;

/// The plain loop over each of the runs [first, last) that lie beyond the head. `starts` has the
/// states that enter them, from run `first` on.
template <class T>
void loop_runs(const problem<T>& task, std::size_t first, std::size_t last, const T* starts) {
  const std::size_t from = std::max(first, head_runs);
  if (from >= last) return;
  const panel_rows<T> rest = slice_of(task, task.y.array, from * run_size, last * run_size);
  active_slice_kernels<T>().loop(rest.as_runs(last - from), {starts + (from - first), 1}, 1, {});
}

/// A short recurrence that is longer than the head, on one thread and with no heap. Returns false,
/// with the inputs intact, if it is not one or hands over.
template <class T>
[[gnu::noinline]] bool solve_by_runs(const equations<T>& rows) {
  const problem<T>& task = rows.task;
  const sink<T>& y = task.y;
  const std::size_t runs = task.size / run_size;
  if (runs > most_short_runs || !lies_in_arrays(rows, y.array)) return false;
  scratch<T, rule::head_size> room;
  T* const head = y.in_place ? room.values : y.array.template as<T>();
  T starts[most_short_runs + 1];
  if (!active_slice_kernels<T>().enter_runs(slice_of(task, y.array, 0, task.size), task.initial,
                                            head, y.in_place ? 1 : y.array.step, starts)) {
    return false;
  }
  if (y.in_place) y.write(0, rule::head_size, head);
  loop_runs(task, 0, runs, starts);
  if (runs * run_size < task.size) {
    loop_down(slice_of(task, y.array, runs * run_size, task.size), starts[runs]);
  }
  return true;
}

}  // namespace upsweep::detail::recurrence
