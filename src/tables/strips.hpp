// What the running kernels share: rows at hand, and the walk that takes them to their groups.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>

#include <upsweep/detail/operators/scope.hpp>
#include <upsweep/detail/scan/arrays.hpp>
#include <upsweep/detail/scan/groups/planner.hpp>

#include "tables/column.hpp"
#include "tables/grouping.hpp"

namespace upsweep::tables {

/// A strip's buffers stay in the level 1 cache, and fit a small stack.
inline constexpr std::size_t strip_rows = 512;

/// `condition ? a : b` by masks, since gaps may be too many and too irregular for a branch.
template <class T>
T either(bool condition, T a, T b) {
  const auto first = detail::bit_cast<std::uint64_t>(a),
             second = detail::bit_cast<std::uint64_t>(b);
  return detail::bit_cast<T>(second ^ ((first ^ second) & -static_cast<std::uint64_t>(condition)));
}

/// The values and results of some rows, in `double` or a 64-bit integer. The two may be one array.
template <class T>
struct strip {
  const T* x;
  T* y;
  std::uint8_t* present;  // of x and then of y, for integers

  [[nodiscard]] bool has(std::size_t i) const {
    if constexpr (std::integral<T>) {
      return present[i] != 0;
    } else {
      return !detail::is_nan(x[i]);
    }
  }

  void put_missing(std::size_t i) const {
    if constexpr (std::integral<T>) {
      y[i] = 0;
      present[i] = 0;
    } else {
      y[i] = std::numeric_limits<T>::quiet_NaN();
    }
  }
};

/// Room to read up to `strip_rows` rows, and to compute their results.
template <class T>
class strip_buffer {
 public:
  strip<T> read(const column& x, const result& y, std::size_t first, std::size_t n) {
    T* const own = room_.values;
    if constexpr (std::integral<T>) {
      return {x.read(first, n, own, present_), y.place(first, own), present_};
    } else {
      return {x.read(first, n, own), y.place(first, own), nullptr};
    }
  }

  static void write(const result& y, std::size_t first, std::size_t n, const strip<T>& rows) {
    if constexpr (std::integral<T>) {
      y.write(first, n, rows.y, rows.present);
    } else {
      y.write(first, n, rows.y);
    }
  }

 private:
  detail::scratch<T, strip_rows> room_;
  std::uint8_t present_[strip_rows];
};

/// Calls `f(offset, count)` on the strips of `n` rows, from the first or from the last.
template <class F>
void for_each_strip(std::size_t n, bool reverse, const F& f) {
  for (std::size_t done = 0; done < n; done += strip_rows) {
    const std::size_t count = std::min(strip_rows, n - done);
    f(reverse ? n - done - count : done, count);
  }
}

/// Whether a branch on NaN would often be mispredicted in `n` values, judged by the first.
inline bool has_many_gaps(const double* x, std::size_t n) {
  constexpr std::ptrdiff_t sample = 32, most_gaps = 3;  // a tenth repays two more passes
  return n >= sample &&
         std::count_if(x, x + sample, [](double v) { return std::isnan(v); }) > most_gaps;
}

/// Calls `scan` on a copy of `n` rows that has `stand_in` for each NaN, and puts the NaNs back.
template <class Scan>
void without_gaps(const strip<double>& rows, std::size_t n, double stand_in, const Scan& scan) {
  detail::scratch<double, strip_rows> room;
  double* const whole = room.values;
  for (std::size_t i = 0; i < n; ++i) whole[i] = std::isnan(rows.x[i]) ? stand_in : rows.x[i];
  scan(strip<double>{whole, whole, nullptr});
  for (std::size_t i = 0; i < n; ++i) {
    const double total = whole[i];
    rows.y[i] = std::isnan(rows.x[i]) ? std::numeric_limits<double>::quiet_NaN() : total;
  }
}

/// Keeps a state for each group, which begins as `fresh`. For each strip, `kernel(rows, their
/// codes)` makes a `step(state, i)`, which writes the result of the strip's row i. A `neutral`
/// value changes no state, so it may stand in for a missing one whose result is missing.
template <class T, class State, class Kernel>
void scan_by_group(const column& x, grouping& by, bool reverse, const result& y, threads limit,
                   const State& fresh, const Kernel& kernel,
                   [[maybe_unused]] std::optional<T> neutral = {}) {
  detail::group_table<State> table(fresh);
  by.for_each_batch(reverse, limit, [&](const batch& next) {
    [[maybe_unused]] const detail::arithmetic_scope<T> scope;
    table.grow(next.code_count);
    strip_buffer<T> buffer;
    for_each_strip(next.size, reverse, [&](std::size_t at, std::size_t count) {
      const std::uint32_t* const codes = next.codes + at;
      const auto scan = [&](const strip<T>& rows) {
        const auto step = kernel(rows, batch{next.first + at, count, codes, next.code_count});
        table.visit(codes, count, reverse, [codes, rows, step](State& group, std::size_t i) {
          if (codes[i] == no_group) [[unlikely]] {
            rows.put_missing(i);
          } else {
            step(group, i);
          }
        });
      };
      const strip<T> rows = buffer.read(x, y, next.first + at, count);
      if constexpr (std::integral<T>) {
        scan(rows);
      } else {
        neutral&& has_many_gaps(rows.x, count) ? without_gaps(rows, count, *neutral, scan)
                                               : scan(rows);
      }
      buffer.write(y, next.first + at, count, rows);
    });
  });
}

}  // namespace upsweep::tables
