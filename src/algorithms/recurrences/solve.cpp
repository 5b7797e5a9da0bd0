// Chooses how each element type runs a recurrence.
#include <upsweep/detail/parallel/relay.hpp>
#include <upsweep/detail/scan/engine.hpp>

#include "algorithms/recurrences/regrouped.hpp"

namespace upsweep::detail::recurrence {
namespace {

/// Integers are exact, so each chunk is one affine map, and any grouping will do.
std::uint64_t solve_wrapping(threads limit, const problem<std::uint64_t>& task) {
  using T = std::uint64_t;
  constexpr std::size_t chunk_size = chunk_bytes / (2 * sizeof(T));
  const threads team = team_for(limit, task.size, 4 * chunk_size);
  // Totalling a chunk costs as much as the loop over it, so two threads that do both gain nothing.
  if (team.count() <= (is_dropped(task.y) ? 1 : 2)) {
    return run_loop<T>({task}, task.y, 0, task.size, task.initial);
  }
  T carry = task.initial;
  const std::size_t chunks = (task.size + chunk_size - 1) / chunk_size;
  parallel::run_relay(team, chunks, [&](parallel::runner& runner) {
    scratch<T> room_a;
    scratch<T> room_b;
    for (auto chunk = runner.claim(); chunk != parallel::runner::none; chunk = runner.claim()) {
      const std::size_t first = chunk * chunk_size;
      const std::size_t last = std::min(task.size, first + chunk_size);
      T gain = 1;
      T offset = 0;
      for (std::size_t at = first; at < last; at += run_size) {
        const std::size_t count = std::min(run_size, last - at);
        const T* a = read(task.a, at, count, room_a.values);
        const T* b = read(task.b, at, count, room_b.values);
        for (std::size_t i = 0; i < count; ++i) {
          gain *= a[i];
          offset = a[i] * offset + b[i];
        }
      }
      T entering = 0;
      runner.take_turn([&] { entering = std::exchange(carry, gain * carry + offset); });
      if (!is_dropped(task.y)) run_loop<T>({task}, task.y, first, last, entering);
    }
  });
  return carry;
}

}  // namespace

template <class T>
T solve([[maybe_unused]] threads limit, const problem<T>& task) {
  if constexpr (std::integral<T>) {
    return solve_wrapping(limit, task);
  } else {
    [[maybe_unused]] const arithmetic_scope<T> scope;
    return solve_rows<T>(limit, {task});
  }
}

void without_traps(function_ref<void()> work) {
  [[maybe_unused]] const arithmetic_scope<long double> scope;
  work();
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a type
#define UPSWEEP_INSTANTIATE_SOLVE(T) template T solve(threads, const problem<T>&);
UPSWEEP_RECURRENCE_LANES(UPSWEEP_INSTANTIATE_SOLVE)

}  // namespace upsweep::detail::recurrence
