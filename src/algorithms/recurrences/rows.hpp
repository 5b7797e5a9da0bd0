// The rows of a recurrence or of a bidiagonal system, and the plain loop over them.
#pragma once

#include "algorithms/recurrences/arrays.hpp"

namespace upsweep::detail::recurrence {

/// A recurrence, or with a `diagonal` the rows diagonal[i] * y[i] + a[i-1] * y[i-1] = b[i].
template <class T>
struct equations {
  const problem<T>& task;
  const source<T>* diagonal = nullptr;

  [[nodiscard]] const source<T>& array(std::size_t k) const {
    return k == of_b ? task.b : k == of_a ? task.a : *diagonal;
  }

  /// `count` > 0 rows of array `k`: where they are, or else in `room`.
  const T* read_rows(std::size_t k, std::size_t first, std::size_t count, T* room) const {
    if (k != of_a || diagonal == nullptr) return array(k).read(first, count, room);
    if (first > 0) return task.a.read(first - 1, count, room);
    room[0] = T(0);
    task.a.copy(0, count - 1, room + 1);
    return room;
  }

  /// Writes next(row) to `out` for each row in [first, last), in order.
  template <class Next>
  void transform(const sink<T>& out, std::size_t first, std::size_t last, Next next) const {
    scratch<T> rooms[most_arrays];
    T* const y = rooms[of_b].values;
    for (std::size_t at = first; at < last; at += strip_length<T>) {
      if (at > first && (at - first) % steps_between_polls == 0) parallel::interruption_point();
      const std::size_t count = std::min(strip_length<T>, last - at);
      const T* a = read_rows(of_a, at, count, rooms[of_a].values);
      const T* b = read_rows(of_b, at, count, y);
      if (diagonal == nullptr) {
        for (std::size_t i = 0; i < count; ++i) y[i] = next(rule::affine_row<T>{a[i], b[i]});
      } else {
        const T* d = read_rows(of_diagonal, at, count, rooms[of_diagonal].values);
        for (std::size_t i = 0; i < count; ++i) {
          y[i] = next(rule::bidiagonal_row<T>{d[i], a[i], b[i]});
        }
      }
      out.write(at, count, y);
    }
  }
};

template <class T>
[[gnu::noinline, gnu::flatten]] T run_loop_by_strips(const equations<T>& rows, const sink<T>& out,
                                                     std::size_t first, std::size_t last, T y) {
  rows.transform(out, first, last, [&y](const auto& row) { return y = row.next(y); });
  return y;
}

/// The plain loop over [first, last) from the state `y`. Returns the last state.
template <class T>
[[gnu::noinline, gnu::flatten]] T run_loop(const equations<T>& rows, const sink<T>& out,
                                           std::size_t first, std::size_t last, T y) {
  const T* const a = rows.task.a.array.template as<T>();
  const T* const b = rows.task.b.array.template as<T>();
  T unused;
  T* const to = out.drops() ? &unused : out.array.template as<T>();
  if (a == nullptr || b == nullptr || to == nullptr || rows.diagonal != nullptr) {
    return run_loop_by_strips(rows, out, first, last, y);
  }
  const std::ptrdiff_t a_step = rows.task.a.array.step;
  const std::ptrdiff_t b_step = rows.task.b.array.step;
  const std::ptrdiff_t step = out.drops() ? 0 : out.array.step;
  const std::size_t end = std::min(last, first + steps_between_polls);
  for (std::size_t i = first; i < end; ++i) {
    y = rule::step(*element(a, a_step, i), y, *element(b, b_step, i));
    *element(to, step, i) = y;
  }
  for (std::size_t at = end; at < last; at += steps_between_polls) {
    parallel::interruption_point();
    y = run_loop(rows, out, at, std::min(last, at + steps_between_polls), y);
  }
  return y;
}

}  // namespace upsweep::detail::recurrence
