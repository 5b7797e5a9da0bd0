// A bidiagonal solve is a recurrence whose plain loop is substitution.
#include <upsweep/algorithms/bidiagonal.hpp>

#include <atomic>
#include <string>

#include <upsweep/detail/parallel/team.hpp>

#include "algorithms/recurrences/regrouped.hpp"

namespace upsweep::detail::recurrence {
namespace {

// The rows that one thread checks at a time: some tens of microseconds.
constexpr std::size_t checked_rows = std::size_t{1} << 16;

template <class T>
void check_pivots(threads limit, const bidiagonal_system<T>& system) {
  std::atomic<bool> singular = false;
  const auto first_zero = [&](std::size_t first, std::size_t last) {
    [[maybe_unused]] const arithmetic_scope<T> scope;
    scratch<T> room;
    for (; first < last; first += strip_length<T>) {
      const std::size_t count = std::min(strip_length<T>, last - first);
      const T* pivots = system.diagonal.read(first, count, room.values);
      const std::size_t at = std::find(pivots, pivots + count, T(0)) - pivots;
      if (at < count) return first + at;
    }
    return last;
  };
  parallel::for_ranges(limit, system.size, checked_rows, [&](std::size_t first, std::size_t last) {
    if (first_zero(first, last) != last) singular = true;
  });
  if (!singular) return;
  const std::size_t at = first_zero(0, system.size);
  const std::string row = std::to_string(system.upper ? system.size - 1 - at : at);
  refuse(("the matrix is singular: its diagonal is zero in row " + row).c_str());
}

}  // namespace

template <class T>
void substitute(threads limit, const bidiagonal_system<T>& system) {
  [[maybe_unused]] const arithmetic_scope<T> scope;
  check_pivots(limit, system);
  const problem<T> task{system.off, system.right, system.x, system.size, T(0)};
  solve_rows<T>(limit, {task, &system.diagonal});
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a type
#define UPSWEEP_INSTANTIATE_SUBSTITUTE(T) \
  template void substitute(threads, const bidiagonal_system<T>&);
UPSWEEP_RECURRENCE_FLOATS(UPSWEEP_INSTANTIATE_SUBSTITUTE)

}  // namespace upsweep::detail::recurrence
