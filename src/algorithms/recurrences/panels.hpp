// A recurrence on one panel of the axis planner.
#pragma once

#include <bit>
#include <memory>
#include <new>

#include "algorithms/recurrences/rows.hpp"

namespace upsweep::detail::recurrence {

/// `array` from `offset` on, in steps of `step`.
inline any_array line_of(const any_array& array, std::ptrdiff_t offset, std::ptrdiff_t step) {
  return {static_cast<char*>(array.data) + offset * array.type.size, array.type, step};
}

/// Outputs before they are rounded to their array's type: `count` rows from number `first`, of
/// `width` neighbours from number `slice`.
template <class T>
struct output_block {
  const T* values;
  std::ptrdiff_t step, across;  // among `values`
  std::size_t count, width;
  std::size_t slice, first;
  std::ptrdiff_t at;  // where the first lies in the output
};

/// Computes in T. If `y` is of T then so are the inputs, and otherwise each array may be narrower.
/// The planner's inputs are in the order of array_index.
template <class T>
struct axis_recurrence {
  any_array a;
  any_array b;
  any_array y;
  bool in_place;
  const slice_set& slices;
  entering_states<T> initial;
  /// Sees each output while it is in cache, from any thread. One that is written again comes again.
  function_ref<void(output_block<T>)> after_block = {};

  void solve_panel(const panel& part) const {
    if (slices.length <= rule::head_size && y.as<T>() != nullptr && !after_block) {
      return active_slice_kernels<T>().loop(rows_at(part.start, slices.length, part.width),
                                            initial.from(part.slice), part.sheets, slices.between);
    }
    solve_sheets(part);
  }

 private:
  // The elements that are converted at a time. Three such buffers must fit a small stack.
  static constexpr std::size_t block_size = 4096 / sizeof(T);

  using block_kernel = function_ref<bool(const panel_rows<T>&, std::size_t)>;

  void report(const panel& part, const panel_rows<T>& rows, std::size_t first) const {
    if (!after_block) return;
    after_block({rows.y, rows.step.out, rows.across.out, rows.count, rows.width, part.slice, first,
                 part.start.after(first, slices.step).out});
  }

  /// Rows from `at`, where they lie. Requires the arrays to be of T.
  [[nodiscard]] panel_rows<T> rows_at(const distances& at, std::size_t count,
                                      std::size_t width) const {
    const panel_rows<T> first{static_cast<T*>(a.data),
                              static_cast<T*>(b.data),
                              static_cast<T*>(y.data),
                              slices.step,
                              slices.across,
                              count,
                              width};
    return first.moved(at);
  }

  [[gnu::noinline]] void solve_sheets(const panel& part) const {
    const bool alone = part.width == 1 || part.team.count() > 1;
    const std::size_t most = alone ? 1 : strip_width();
    for (std::size_t sheet = 0; sheet < part.sheets; ++sheet) {
      for (std::size_t j = 0; j < part.width; j += most) {
        const panel strip{part.slice + sheet * part.width + j, std::min(most, part.width - j),
                          part.start.after(sheet, slices.between).after(j, slices.across),
                          part.team};
        if (strip.width == 1 || !solve_together(strip)) solve_singly(strip);
      }
    }
  }

  /// How many slices go down their whole length together.
  [[nodiscard]] std::size_t strip_width() const {
    if (y.as<T>() != nullptr) {
      if (!after_block || slices.interleaved()) return panel_state<T>::capacity;
      return std::max(std::bit_floor(block_size / slices.length), most_lanes<T>);
    }
    // A block has several cache lines of each row, or of each slice.
    return block_size /
           (slices.interleaved() ? 4 : std::min(std::bit_ceil(slices.length), run_size / 2));
  }

  void solve_singly(const panel& part) const {
    for (std::size_t j = 0; j < part.width; ++j) {
      const distances at = part.start.after(j, slices.across);
      const any_array line = line_of(y, at.out, slices.step.out);
      const auto deliver = [&](std::size_t first, std::size_t count, const T* values) {
        line.store(first, count, values);
        after_block(
            {values, 1, 0, count, 1, part.slice + j, first, at.after(first, slices.step).out});
      };
      solve<T>(part.team,
               {{line_of(a, at.in[of_a], slices.step.in[of_a])},
                {line_of(b, at.in[of_b], slices.step.in[of_b])},
                after_block ? sink<T>{{}, deliver, in_place} : sink<T>{line, {}, in_place},
                slices.length,
                initial[part.slice + j]});
    }
  }

  /// Returns false, having done nothing, if there is no memory.
  [[nodiscard]] bool solve_together(const panel& part) const {
    entering_states<T> before = initial.from(part.slice);
    if constexpr (regroupable<T>) {
      if (slices.length > rule::head_size) {
        using between_runs = typename panel_state<T>::between_runs;
        const std::unique_ptr<panel_state<T>> state(new (std::nothrow) panel_state<T>);
        const std::unique_ptr<between_runs[]> chains(new (std::nothrow)
                                                         between_runs[part.width + most_lanes<T>]);
        if (!state || !chains) return false;
        state->chains = chains.get();
        const auto regroup = [&](const panel_rows<T>& rows, std::size_t first) {
          return active_slice_kernels<T>().regroup(rows, first, before, *state);
        };
        state->may_bet = !in_place;
        while (!for_blocks(part, regroup)) state->may_bet = false;
        return true;
      }
    }
    return for_blocks(part, [&](const panel_rows<T>& rows, std::size_t) {
      active_slice_kernels<T>().loop(rows, before, 1, {});
      before = rows.last_outputs();
      return true;
    });
  }

  /// Calls `kernel(rows, first)` on blocks of rows that each lie within a run, or the head if that
  /// is all, and returns whether it took them all. A block's outputs stay where the kernel put them
  /// until it writes the next.
  [[nodiscard]] bool for_blocks(const panel& part, block_kernel kernel) const {
    if constexpr (one_of<T, float, double, std::complex<double>>) {
      if (y.as<T>() == nullptr) return for_converted_blocks(part, kernel);
    }
    const std::size_t between_polls =
        std::bit_floor(steps_between_polls / std::bit_ceil(part.width));
    const bool at_once = slices.length <= rule::head_size && !slices.interleaved();
    const std::size_t height = at_once ? slices.length : run_size;
    for (std::size_t first = 0; first < slices.length; first += height) {
      if (first > 0 && (first & (between_polls - 1)) == 0) parallel::interruption_point();
      const std::size_t count = std::min(height, slices.length - first);
      const panel_rows<T> rows = rows_at(part.start.after(first, slices.step), count, part.width);
      if (!kernel(rows, first)) return false;
      report(part, rows, first);
    }
    return true;
  }

  [[nodiscard, gnu::noinline]] bool for_converted_blocks(const panel& part,
                                                         block_kernel kernel) const {
    scratch<T, block_size> rooms[3];
    const std::size_t height =
        std::min({std::bit_floor(block_size / part.width), run_size, slices.length});
    // A block keeps the arrays' order, so that it converts a line at a time, or all at once.
    const bool by_rows = slices.interleaved();
    const auto down = static_cast<std::ptrdiff_t>(by_rows ? part.width : 1);
    const auto across = static_cast<std::ptrdiff_t>(by_rows ? 1 : height);
    panel_rows<T> rows{rooms[of_a].values,
                       rooms[of_b].values,
                       rooms[2].values,
                       {down, {down, down}},
                       {across, {across, across}},
                       0,
                       part.width};
    const auto for_lines = [&](const any_array& array, std::ptrdiff_t at, std::ptrdiff_t step,
                               std::ptrdiff_t gap, T* room, bool loads) {
      std::size_t lines = by_rows ? rows.count : rows.width;
      std::size_t size = by_rows ? rows.width : rows.count;
      const std::ptrdiff_t pitch = by_rows ? down : across;
      if (by_rows) std::swap(step, gap);
      if (gap == step * pitch && std::cmp_equal(size, pitch)) size *= std::exchange(lines, 1);
      for (; lines > 0; --lines, at += gap, room += pitch) {
        loads ? line_of(array, at, step).load(0, size, room)
              : line_of(array, at, step).store(0, size, room);
      }
    };
    if (a.as<T>() != nullptr && slices.step.in[of_a] == 0) {
      rows.a = a.as<T>() + part.start.in[of_a];
      rows.step.in[of_a] = 0;
      rows.across.in[of_a] = slices.across.in[of_a];
    }
    for (std::size_t first = 0; first < slices.length; first += height) {
      if (first > 0 && first % run_size == 0) parallel::interruption_point();
      const distances at = part.start.after(first, slices.step);
      rows.count = std::min(height, slices.length - first);
      for (const array_index k : {of_b, of_a}) {
        if (k == of_a && rows.a != rooms[of_a].values) continue;
        for_lines(k == of_a ? a : b, at.in[k], slices.step.in[k], slices.across.in[k],
                  rooms[k].values, true);
      }
      if (!kernel(rows, first)) return false;
      for_lines(y, at.out, slices.step.out, slices.across.out, rows.y, false);
      report(part, rows, first);
    }
    return true;
  }
};

/// Shares the task's panels among threads, inside the caller's arithmetic_scope.
template <class T>
void solve_panels(threads limit, const axis_recurrence<T>& task);

}  // namespace upsweep::detail::recurrence
