// The rows of a recurrence or of a bidiagonal system, read a strip at a time, and the plain loop
// over them.
#pragma once

#include <algorithm>
#include <complex>
#include <cstddef>
#include <cstdint>

#include <upsweep/detail/algorithms/recurrence_backend.hpp>
#include <upsweep/detail/operators/scope.hpp>
#include <upsweep/detail/parallel/interrupt.hpp>

#include "algorithms/recurrences/slice_kernels.hpp"

// Explicit instantiations of a function template. With std::uint64_t, these are the compute types.
// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are a template and a type
#define UPSWEEP_RECURRENCE_IN(function, T) template decltype(function<T>) function<T>;
#define UPSWEEP_RECURRENCE_IN_FLOATS(function)          \
  UPSWEEP_RECURRENCE_IN(function, float)                \
  UPSWEEP_RECURRENCE_IN(function, double)               \
  UPSWEEP_RECURRENCE_IN(function, long double)          \
  UPSWEEP_RECURRENCE_IN(function, std::complex<float>)  \
  UPSWEEP_RECURRENCE_IN(function, std::complex<double>) \
  UPSWEEP_RECURRENCE_IN(function, std::complex<long double>)

namespace upsweep::detail::recurrence {

/// The elements that are read at a time: a run, or 1 KiB, so that a small stack holds a few strips.
template <class T>
inline constexpr std::size_t strip_length = std::min(run_size, 1024 / sizeof(T));

// A serial loop looks for an interruption after this many steps: some hundred microseconds.
inline constexpr std::size_t steps_between_polls = std::size_t{1} << 16;

template <class T, std::size_t Size = strip_length<T>>
using scratch = detail::scratch<T, Size>;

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

/// Whether the kernels can work on the arrays where they lie.
template <class T>
bool lies_in_arrays(const equations<T>& rows, const any_array& out) {
  return rows.task.a.array.template as<T>() && rows.task.b.array.template as<T>() && out.as<T>() &&
         rows.diagonal == nullptr;
}

template <class T>
bool is_constant(const source<T>& in) {
  return in.array.template as<T>() != nullptr && in.array.step == 0;
}

/// Whether only a constant coefficient is of double, and the other arrays are of float.
inline bool among_floats(const equations<double>& rows, const any_array& out) {
  return rows.task.b.array.as<float>() != nullptr && out.as<float>() != nullptr &&
         is_constant(rows.task.a) && rows.diagonal == nullptr;
}

/// Rows [first, last) of a task that lies_in_arrays().
template <class T>
panel_rows<T> slice_of(const problem<T>& task, const any_array& out, std::size_t first,
                       std::size_t last) {
  const any_array& a = task.a.array;
  const any_array& b = task.b.array;
  const distances step{out.step, {b.step, a.step}};
  const panel_rows<T> all{static_cast<T*>(a.data),
                          static_cast<T*>(b.data),
                          static_cast<T*>(out.data),
                          step,
                          {},
                          last - first,
                          1};
  return all.moved(distances{}.after(first, step));
}

/// Never inlined, since a call beside the loop would keep its state out of a register.
template <class T>
[[gnu::noinline, gnu::flatten]] T run_loop_between_polls(const equations<T>& rows,
                                                         const sink<T>& out, std::size_t first,
                                                         std::size_t last, T y) {
  if constexpr (std::same_as<T, double>) {
    if (among_floats(rows, out.array)) {
      const any_array& b = rows.task.b.array;
      return loop_down(rows.task.a.array.template as<T>(),
                       static_cast<const float*>(b.address(first)),
                       static_cast<float*>(out.array.address(first)), {out.array.step, {b.step, 0}},
                       last - first, y);
    }
  }
  T unused;
  const any_array to = out.drops() ? any_array(&unused, 0) : out.array;
  if (!lies_in_arrays(rows, to)) return run_loop_by_strips(rows, out, first, last, y);
  return loop_down(slice_of(rows.task, to, first, last), y);
}

/// The plain loop over [first, last) from the state `y`. Returns the last state.
template <class T>
T run_loop(const equations<T>& rows, const sink<T>& out, std::size_t first, std::size_t last, T y) {
  for (; last - first > steps_between_polls; first += steps_between_polls) {
    y = run_loop_between_polls(rows, out, first, first + steps_between_polls, y);
    parallel::interruption_point();
  }
  return run_loop_between_polls(rows, out, first, last, y);
}

/// Requires more rows than the head. Without memory for its buffers it still finishes, slowly.
template <class T>
T solve_regrouped(threads limit, const equations<T>& rows);

/// solve(), inside the caller's arithmetic_scope.
template <class T>
T solve_rows([[maybe_unused]] threads limit, const equations<T>& rows) {
  if constexpr (regroupable<T>) {
    if (rows.task.size > rule::head_size) return solve_regrouped(limit, rows);
  }
  return run_loop(rows, rows.task.y, 0, rows.task.size, rows.task.initial);
}

}  // namespace upsweep::detail::recurrence
