// What recurrences need from an instruction set. A vector's lanes are always separate loops, so
// each kernel has the bits of scalar code.
#pragma once

#include <cstddef>
#include <cstdint>

#include <upsweep/order/recurrence.hpp>

namespace upsweep::detail::recurrence {

/// order::recurrence::run_totals of several runs, field by field.
template <class T, std::size_t Size>
struct totals_table {
  T offset[Size];
  T response[Size];
  T excess[Size];
  T growth[Size];
  T peak[Size];
  T common[Size];

  order::recurrence::run_totals<T> operator[](std::size_t i) const {
    return {offset[i], response[i], excess[i], growth[i], peak[i], common[i], false};
  }

  /// Empties entry `i`, for a run whose first coefficient is `a`.
  void reset(std::size_t i, T a) {
    const order::recurrence::run_totals<T> none;
    offset[i] = none.offset;
    response[i] = none.response;
    excess[i] = none.excess;
    growth[i] = none.growth;
    peak[i] = none.peak;
    common[i] = a;
  }
};

template <class T>
using tile_totals = totals_table<T, order::recurrence::runs_per_tile>;

/// Memory traffic that a kernel spreads through its arithmetic, so that the two overlap. A tile's
/// two passes get through about a tile of each kind.
template <class T>
struct errands {
  std::uintptr_t fetch_a = 0;  // addresses to prefetch
  std::uintptr_t fetch_b = 0;
  std::ptrdiff_t fetch_bytes = 0;
  bool one_pass = false;  // so fetch at twice the rate

  const T* from = nullptr;  // whole cache lines to write, bypassing the cache
  T* to = nullptr;
  std::size_t lines = 0;
};

/// The first `runs` runs of a tile, transposed: row i has element i of each run.
template <class T>
struct staged_tile {
  T* a = nullptr;  // null if every coefficient is `constant`
  T* b = nullptr;  // may then be null too, if the tile will not be expanded
  T constant = 0;
  std::size_t runs = 0;
};

/// Neighbouring lanes of an array, part of the way through a run.
template <class T>
struct panel {
  // A page of each row, since shorter pieces defeat the hardware's prefetching. The padding keeps
  // the tables in different cache sets.
  static constexpr std::size_t capacity = 4096 / sizeof(T);
  static constexpr std::size_t padded = capacity + 16;

  totals_table<T, padded> totals;
  T loop[padded];
  T regrouped[padded];
  T allowance[padded];
};

/// Rows of a panel. Element j of a row of `a` is at j * a_across, which is 0 or 1.
template <class T>
struct panel_rows {
  const T* a;
  const T* b;
  T* y;
  std::ptrdiff_t a_step, b_step, y_step, a_across;
  std::size_t count;
  std::size_t width;
};

/// The stretches that a higher-order recurrence advances side by side.
inline constexpr std::size_t stretches = 32;

template <class T>
struct kernels {
  /// Stages a tile, all of which may be read, and totals its runs. With a constant coefficient,
  /// only their offsets are set. An `excess` that no gain depends on may be left at -1.
  void (*total_runs)(const T* a, const T* b, staged_tile<T> tile, tile_totals<T>& totals,
                     errands<T>& pending);

  /// The loop over each run from its entry in `starts`. May write all of the tile at `out`.
  void (*expand_runs)(staged_tile<T> tile, const T* starts, T* out, errands<T>& pending);

  /// Writes whatever lines are left.
  void (*finish_errands)(errands<T>& pending);

  /// order::recurrence::accumulator::push on each lane, within one run; or just the plain loop.
  void (*advance_panel)(const panel_rows<T>& rows, panel<T>& lanes, bool regroups);

  /// Horner's loop at each of `count` points, from `values` and back into it.
  void (*horner)(const T* coefficients, std::size_t length, const T* points, T* values,
                 std::size_t count);

  /// a = -off / diagonal and b = right / diagonal, but an infinite `a` where either has left the
  /// range of T.
  void (*divide)(const T* diagonal, const T* off, const T* right, T* a, T* b, std::size_t count);

  /// Between `stretches` consecutive stretches of `length`, a multiple of 4, and as many rows.
  void (*to_rows)(const T* from, T* rows, std::size_t length);
  void (*from_rows)(const T* rows, T* to, std::size_t length);

  /// Row i of y = row i of b + a[order-1] * row i-order + ... + a[0] * row i-1.
  void (*filter_rows)(const T* a, std::size_t order, const T* b, T* y, std::size_t length);
};

/// The kernels of the active instruction set.
template <class T>
const kernels<T>& active_kernels();

}  // namespace upsweep::detail::recurrence
