// The kernels that put a slice in each lane of a vector, and work on the caller's arrays where
// they lie. The runs of one recurrence are such slices too.
#pragma once

#include <cstddef>
#include <cstdlib>

#include <upsweep/detail/scan/arrays.hpp>
#include <upsweep/detail/scan/axis_planner.hpp>

#include "algorithms/recurrences/kernels.hpp"

namespace upsweep::detail::recurrence {

/// The types that order::recurrence regroups.
template <class T>
concept regroupable = one_of<T, float, double>;

/// The state that enters slice j is values[j * across].
template <class T>
struct entering_states {
  const T* values;
  std::ptrdiff_t across;

  [[nodiscard]] T operator[](std::size_t j) const { return *from(j).values; }
  [[nodiscard]] entering_states from(std::size_t j) const {
    return {values + static_cast<std::ptrdiff_t>(j) * across, across};
  }
};

/// `count` > 0 rows of `width` neighbouring slices.
template <class T>
struct panel_rows {
  const T* a;
  const T* b;
  T* y;
  distances step, across;  // with the inputs in the order of array_index
  std::size_t count;
  std::size_t width;

  /// The same from another first element.
  [[nodiscard]] panel_rows moved(const distances& by) const {
    return {a + by.in[of_a], b + by.in[of_b], y + by.out, step, across, count, width};
  }

  /// The first `runs` runs of the first slice, as slices.
  [[nodiscard]] panel_rows as_runs(std::size_t runs) const {
    return {a, b, y, step, distances{}.after(run_size, step), run_size, runs};
  }

  /// Whether a row is contiguous. In an input it may be one value.
  [[nodiscard]] bool adjacent() const {
    return across.out == 1 && ((across.in[of_a] | across.in[of_b]) & ~1) == 0;
  }

  /// Whether a slice's neighbour is nearer than its own next element.
  [[nodiscard]] bool interleaved() const {
    return width > 1 && (std::abs(across.out) < std::abs(step.out) ||
                         std::abs(across.in[of_b]) < std::abs(step.in[of_b]));
  }

  /// What enters the rows after these.
  [[nodiscard]] entering_states<T> last_outputs() const {
    return {y + static_cast<std::ptrdiff_t>(count - 1) * step.out, across.out};
  }
};

/// The plain loop over `count` rows.
template <class T, class Stored>
T loop_down(const T* a, const Stored* b, Stored* out, const distances step, std::size_t count,
            T y) {
  for (std::ptrdiff_t i = 0; i < static_cast<std::ptrdiff_t>(count); ++i) {
    y = rule::step<T>(a[i * step.in[of_a]], y, b[i * step.in[of_b]]);
    out[i * step.out] = static_cast<Stored>(y);
  }
  return y;
}

/// The same down the first slice of `rows`.
template <class T>
T loop_down(const panel_rows<T>& rows, T y) {
  return loop_down(rows.a, rows.b, rows.y, rows.step, rows.count, y);
}

/// The most slices that a vector holds.
template <class T>
inline constexpr std::size_t most_lanes = 32 / sizeof(T);

/// order::recurrence::accumulator for each slice of a panel, field by field. Its slots are lanes,
/// so a few slices of the last vector may have two.
template <class T>
struct panel_state {
  // A page of each row, since shorter pieces defeat the hardware's prefetching. The padding keeps
  // the tables in different cache sets.
  static constexpr std::size_t capacity = 4096 / sizeof(T);
  static constexpr std::size_t padded = capacity + 16;

  /// What changes only between runs.
  struct between_runs {
    between_runs() : chain(0) {}  // an initialiser on the member would zero all its levels
    T allowance = 0;              // zero from the handover on
    rule::run_chain<T> chain;
  };

  between_runs* chains;  // one for each slice, and `most_lanes` more
  bool may_bet;          // that no coefficient is above one and no slice hands over
  bool repeats;          // whether this run has the last one's response and gauges, and no handover
  alignas(simd::cache_line) totals_table<T, padded> totals;
  T loop[padded];
  T regrouped[padded];
  T allowance[padded];  // zero where the outputs are the loop's
};

/// All but the first are null unless T is regroupable.
template <class T>
struct slice_kernels {
  /// The plain loop down each slice of `sheets` panels, `between` apart. `before` has the slices of
  /// one after those of another.
  void (*loop)(const panel_rows<T>& rows, entering_states<T> before, std::size_t sheets,
               const distances& between);

  /// Takes each slice through rows from number `first`, which lie within one run. Row 0 starts
  /// from `initial`. Returns false if it lost its bet: all must then start again without one.
  bool (*regroup)(const panel_rows<T>& rows, std::size_t first, entering_states<T> initial,
                  panel_state<T>& state);

  /// For one slice that is longer than the head: sets the totals of a tile that starts with run
  /// `first`.
  void (*total_tile)(const panel_rows<T>& slice, std::size_t first, tile_maps<T>& tile);

  /// For such a slice: writes the head to `head`, and the state that
  /// enters each run to `starts`. Returns false if the slice hands over.
  bool (*enter_runs)(const panel_rows<T>& slice, T initial, T* head, std::ptrdiff_t head_step,
                     T* starts);
};

/// Those of the active instruction set.
template <class T>
const slice_kernels<T>& active_slice_kernels();

}  // namespace upsweep::detail::recurrence
