// Chooses how each element type runs a recurrence.
#include <upsweep/detail/parallel/blocked_scan.hpp>

#include "algorithms/filters/complex_recurrence.hpp"
#include "algorithms/recurrences/rows.hpp"

namespace upsweep::detail::recurrence {
namespace {

using affine_map = rule::affine_row<std::uint64_t>;

/// The rows of `chunk`, composed into one.
affine_map map_of(const problem<std::uint64_t>& task, index_range chunk) {
  scratch<std::uint64_t> room_a;
  scratch<std::uint64_t> room_b;
  affine_map total{1, 0};
  for (std::size_t at = chunk.first; at < chunk.end(); at += run_size) {
    const std::size_t count = std::min(run_size, chunk.end() - at);
    const auto* a = task.a.read(at, count, room_a.values);
    const auto* b = task.b.read(at, count, room_b.values);
    for (std::size_t i = 0; i < count; ++i) total = {a[i] * total.a, a[i] * total.b + b[i]};
  }
  return total;
}

/// Integers are exact, so each chunk is one affine map, and any grouping will do.
std::uint64_t solve_wrapping(threads limit, const problem<std::uint64_t>& task) {
  using T = std::uint64_t;
  constexpr std::size_t chunk_size = chunk_bytes / (2 * sizeof(T));
  const threads team = team_for(limit, task.size, 4 * chunk_size);
  // Totalling a chunk costs as much as the loop over it, so two threads that do both gain nothing.
  if (team.count() <= (task.y.drops() ? 1 : 2)) {
    return run_loop<T>({task}, task.y, 0, task.size, task.initial);
  }
  T carry = task.initial;
  blocked_scan(team, {0, task.size}, chunk_size, [&](scan_thread& thread) {
    affine_map total{};
    T entering = 0;
    const auto up_sweep = [&](index_range chunk) { total = map_of(task, chunk); };
    const auto spine = [&](index_range) { entering = std::exchange(carry, total.next(carry)); };
    const auto down_sweep = [&](index_range chunk) {
      if (!task.y.drops()) run_loop<T>({task}, task.y, chunk.first, chunk.end(), entering);
    };
    thread.run(up_sweep, spine, down_sweep);
  });
  return carry;
}

}  // namespace

template <class T>
T solve([[maybe_unused]] threads limit, const problem<T>& task) {
  [[maybe_unused]] const arithmetic_scope<T> scope;
  if (task.size <= rule::head_size && lies_in_arrays<T>({task}, task.y.array)) {
    return loop_down(slice_of(task, task.y.array, 0, task.size), task.initial);
  }
  if constexpr (std::integral<T>) {
    return solve_wrapping(limit, task);
  } else {
    if constexpr (one_of<T, std::complex<float>, std::complex<double>>) {
      if (filters::solve_long(limit, task)) return task.initial;
    }
    return solve_rows<T>(limit, {task});
  }
}

void without_traps(function_ref<void()> work) {
  [[maybe_unused]] const arithmetic_scope<long double> scope;
  work();
}

UPSWEEP_RECURRENCE_IN_FLOATS(solve)
UPSWEEP_RECURRENCE_IN(solve, std::uint64_t)

}  // namespace upsweep::detail::recurrence
