// A bidiagonal solve is a recurrence whose plain loop is substitution.
#include <upsweep/algorithms/bidiagonal.hpp>

#include <mutex>
#include <string>

#include <upsweep/detail/parallel/team.hpp>

#include "algorithms/recurrences/rows.hpp"

namespace upsweep::detail::recurrence {
namespace {

// The rows that one thread checks at a time: some tens of microseconds.
constexpr std::size_t checked_rows = std::size_t{1} << 16;

template <class T>
void check_pivots(threads limit, const source<T>& diagonal, std::size_t size, bool upper) {
  std::mutex mutex;
  std::size_t zero = size;  // the first
  parallel::for_ranges(limit, size, checked_rows, [&](std::size_t first, std::size_t last) {
    [[maybe_unused]] const arithmetic_scope<T> scope;
    scratch<T> room;
    for (; first < last; first += strip_length<T>) {
      const std::size_t count = std::min(strip_length<T>, last - first);
      const T* pivots = diagonal.read(first, count, room.values);
      const std::size_t at = std::find(pivots, pivots + count, T(0)) - pivots;
      if (at == count) continue;
      const std::lock_guard lock(mutex);
      zero = std::min(zero, first + at);
    }
  });
  if (zero == size) return;
  const std::string row = std::to_string(upper ? size - 1 - zero : zero);
  refuse(("the matrix is singular: its diagonal is zero in row " + row).c_str());
}

}  // namespace

template <class T>
void substitute(threads limit, const source<T>& diagonal, const problem<T>& task, bool upper) {
  [[maybe_unused]] const arithmetic_scope<T> scope;
  check_pivots(limit, diagonal, task.size, upper);
  solve_rows<T>(limit, {task, &diagonal});
}

UPSWEEP_RECURRENCE_IN_FLOATS(substitute)

}  // namespace upsweep::detail::recurrence
