// What recurrences need from an instruction set. A vector's lanes are always separate loops, so
// each kernel has the bits of scalar code.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include <upsweep/order/recurrence.hpp>

namespace upsweep::detail::recurrence {

namespace rule = order::recurrence;
using order::tile_size;
using rule::run_size;
using rule::runs_per_tile;

/// Several numbers in twice the precision of T. For float, `low` is unused.
template <class T, std::size_t Size>
struct wide_table {
  double high[Size];
  double low[Size];

  order::wide<T> operator[](std::size_t i) const {
    if constexpr (std::same_as<T, float>) {
      return high[i];
    } else {
      return {high[i], low[i]};
    }
  }

  void set(std::size_t i, double value) {
    high[i] = value;
    if constexpr (std::same_as<T, double>) low[i] = 0;
  }

  void set(std::size_t i, const order::twofold& value) {
    high[i] = value.high;
    low[i] = value.low;
  }
};

/// order::recurrence::run_totals of several runs, field by field.
template <class T, std::size_t Size>
struct totals_table {
  wide_table<T, Size> offset;
  wide_table<T, Size> response;
  T growth[Size];
  T peak[Size];
  T reach[Size];
  T scale[Size];

  rule::run_totals<T> operator[](std::size_t i) const {
    return {offset[i], response[i], {growth[i], peak[i], reach[i], scale[i]}};
  }

  void set(std::size_t i, const rule::run_totals<T>& totals) {
    offset.set(i, totals.offset);
    response.set(i, totals.response);
    growth[i] = totals.watched.growth;
    peak[i] = totals.watched.peak;
    reach[i] = totals.watched.reach;
    scale[i] = totals.watched.scale;
  }
};

/// The arrays of a tile, as indices. A constant coefficient leaves the first alone, and only a
/// solve has all: there `b` is the right-hand side and `a` the off-diagonal.
enum array_index : std::uint8_t { of_b, of_a, of_diagonal, most_arrays };

/// What a constant coefficient makes the same in every run.
template <class T>
struct constant_runs {
  T a;
  rule::run_totals<T> totals;                 // where b is zero
  rule::gain<T> gains[rule::run_levels + 1];  // of 1, 2, 4, ... runs
};

/// What the up-sweep finds out about a tile's runs.
template <class T>
struct tile_maps {
  tile_maps() {}  // NOLINT(modernize-use-equals-default): so that nothing zeroes it

  std::size_t arrays;
  std::size_t runs;                       // the rest of the tile is ignored
  const constant_runs<T>* constant;       // with one array
  totals_table<T, runs_per_tile> totals;  // with one array, only `offset`
  rule::map<T> blocks[runs_per_tile];     // of the largest aligned block that ends with each run
  bool never_grows;                       // so only a state can call for a handover
};

/// A tile between its two sweeps. It is computed in T, from arrays of Stored.
template <class T, class Stored = T>
struct staged_tile : tile_maps<T> {
  Stored* rows[most_arrays];  // transposed: row i has element i of each run
};

/// Memory traffic that a kernel spreads through its arithmetic, so that the two overlap. A tile's
/// two sweeps get through about a tile of each kind.
template <class T>
struct traffic {
  std::uintptr_t fetch[most_arrays] = {};  // addresses to prefetch
  std::ptrdiff_t fetch_bytes = 0;
  bool one_pass = false;  // so fetch at twice the rate

  const T* from = nullptr;  // whole cache lines to write, bypassing the cache
  T* to = nullptr;
  std::size_t lines = 0;
};

/// The two sweeps over a tile. Doubles may be computed from floats, under a constant coefficient.
template <class T, class Stored>
struct tile_sweeps {
  /// Stages a tile from its arrays, all of which may be read, and sets its totals and blocks.
  void (*up_sweep)(const Stored* const* from, staged_tile<T, Stored>& tile,
                   traffic<Stored>& pending);

  /// The loop over each run from its entry in `starts`. May write all of the tile at `out`, and
  /// overwrite the staged rows.
  void (*down_sweep)(const staged_tile<T, Stored>& tile, const T* starts, Stored* out,
                     traffic<Stored>& pending);
};

/// The points at which a polynomial is evaluated together: several times what registers hold.
inline constexpr std::size_t most_points = 256;

/// The runs that a higher-order recurrence advances side by side.
inline constexpr std::size_t filter_runs = 32;

/// Beyond this order, the k * k work between runs outweighs the gain.
inline constexpr std::size_t highest_order = 16;

/// Where a higher-order recurrence takes a state of zeros in each run.
template <class T>
struct run_ends {
  wide_table<T, highest_order * filter_runs> ring;  // the last rows
  T reach[filter_runs];                             // the largest |b|

  static std::size_t row(std::size_t i) { return i % highest_order * filter_runs; }
};

template <class T>
struct kernels {
  void (*prepare_constant)(T a, constant_runs<T>& runs);

  std::pair<tile_sweeps<T, T>, tile_sweeps<T, float>> sweeps;

  /// Sets the blocks of a tile with varying coefficients, from its totals.
  void (*pair_runs)(tile_maps<T>& tile);

  /// Sets `starts` for the runs before the first that hands over, and returns how many they are.
  /// Unless that is a whole tile, moves `state` from the tile's start to their end.
  std::size_t (*enter_runs)(const tile_maps<T>& tile, rule::state<T>& state, T* starts);

  /// Horner's loop at each of `count` points, from `values` and back into it.
  void (*horner)(const T* coefficients, std::size_t length, const T* points, T* values,
                 std::size_t count);

  /// The same in twice the precision.
  void (*horner_wide)(const T* coefficients, std::size_t length, const T* points,
                      wide_table<T, most_points>& values, std::size_t count);

  /// Transposes `filter_runs` runs of `length`, a multiple of 4, into `b`, and sets `ends`.
  void (*filter_up_sweep)(std::span<const T> a, std::size_t length, const T* from, T* b,
                          run_ends<T>& ends);

  /// The loop over each run into `y`, which has the entering states in the rows before it. The
  /// outputs, transposed back, replace `b`.
  void (*filter_down_sweep)(std::span<const T> a, std::size_t length, T* b, T* y);
};

/// The kernels of the active instruction set.
template <class T>
const kernels<T>& active_kernels();

}  // namespace upsweep::detail::recurrence
