// The order of y[i] = a[i] * y[i-1] + b[i] in float and double. docs/recurrences.md explains it.
//
// Every output comes from the plain loop, over a run of 128 elements; only the state that enters
// each run is regrouped. That is sound while nothing amplifies its error. From the first element
// where something might, the *handover*, every output is that of the plain loop from element 0.
#pragma once

#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>

#include <upsweep/order/recurrence_map.hpp>
#include <upsweep/order/sizes.hpp>

namespace upsweep::order::recurrence {

// A tile's runs fill a warp, or four AVX2 vectors, and the work between runs is a tenth of all.
inline constexpr std::size_t run_size = 128;
inline constexpr std::size_t runs_per_tile = tile_size / run_size;

// How much amplification of a regrouped state's error is tolerated: six bits, where the loop
// happens to be exact. Coefficients that only now and then exceed one stay below it.
inline constexpr double growth_limit = 64;

/// The largest state that is regrouped: growth_limit times it is still finite.
template <class T>
inline constexpr T largest_state = static_cast<T>(std::same_as<T, float> ? 0x1p120 : 0x1p1016);

template <class T>
inline constexpr double least_normal = std::same_as<T, float> ? 0x1p-126 : 0x1p-1022;

/// One step of the plain loop.
template <class T>
UPSWEEP_HOST_DEVICE T step(T a, T y, T b) {
  return times(a, y) + b;
}

/// The gain of a run of equal coefficients, rounded once: its error recurs in every run of an
/// exponential decay or growth, where the loop's errors mostly cancel.
UPSWEEP_HOST_DEVICE inline gain gain_of_equal(double a) {
  double high = a;
  double low = 0;
  for (std::size_t power = 1; power < run_size; power *= 2) {
    const double square = times(high, high);
    const double error = std::fma(high, high, -square) + times(high + high, low);
    high = square + error;
    low = error - (high - square);
  }
  return std::fabs(high - 1) < 0.5 ? gain{1, (high - 1) + low} : gain{0, high};
}

/// What is gathered over a run, whatever state enters it. Only `offset` depends on b.
template <class T>
struct run_totals {
  T offset = 0;                   // where the loop takes a state of 0
  T response = largest_state<T>;  // where it takes this one, without b: it underflows no sooner
  T excess = 0;                   // |the product of the coefficients| - 1
  T growth = 1;                   // the largest product from any point of the run up to here
  T peak = 1;                     // the largest `growth` so far
  T common = 0;                   // the coefficient, if all are equal
  bool empty = true;

  UPSWEEP_HOST_DEVICE void push(T a, T b) {
    common = empty || a == common ? a : 0;
    empty = false;
    const T size = std::fabs(a);
    offset = step(a, offset, b);
    response = times(a, response);
    excess = step(size, excess, size - 1);
    growth = larger(times(size, growth), T(1));
    peak = larger(growth, peak);
  }

  /// Outside these bounds a state leaves the range of T within a few runs.
  [[nodiscard]] UPSWEEP_HOST_DEVICE bool has_equal_gain() const {
    return std::fabs(common) > T(0x1p-7) && std::fabs(common) < 2;
  }

  /// Requires a whole run.
  [[nodiscard]] UPSWEEP_HOST_DEVICE gain factor() const {
    if (has_equal_gain()) return gain_of_equal(common);
    constexpr double unit = 1 / static_cast<double>(largest_state<T>);
    const double wide = response;
    if (std::fabs(excess) < T(0.5)) return wide < 0 ? gain{-1, -excess} : gain{1, excess};
    if (std::same_as<T, double> && std::fabs(wide) < 0x1p-6) return {0, times(wide, 0x1p6), true};
    return {0, times(wide, double{unit})};
  }

  /// Terms may have grown and cancelled within `offset`. And `term` is never zero, because a loop
  /// that underflows can leave a subnormal behind.
  [[nodiscard]] UPSWEEP_HOST_DEVICE state from_zero() const {
    return {offset, growth,
            larger(times<double>(std::fabs(offset), growth), double{least_normal<T>})};
  }

  [[nodiscard]] UPSWEEP_HOST_DEVICE map to_map() const { return {factor(), from_zero()}; }
};

/// The handover is at the first element whose push() leaves its run's `peak` above this.
/// Earlier growth counts against it, unless the state has grown as much as its terms.
template <class T>
UPSWEEP_HOST_DEVICE T allowance(const state& entering) {
  const double size = std::fabs(entering.value);
  if (!(size <= largest_state<T>)) return 0;
  // Terms that cancel exactly may have swallowed a small one, which the loop keeps.
  if (size == 0 && entering.term > growth_limit * least_normal<T>) return 0;
  if (entering.growth <= 1 || entering.term <= size) return static_cast<T>(growth_limit);
  return static_cast<T>(
      times(double{growth_limit}, larger(size / entering.term, 1 / entering.growth)));
}

/// The state that enters each tile, from the maps of the tiles before it.
struct carry {
  state before_group;
  map in_group;  // this group's earlier tiles, folded left to right from the default map
  std::uint64_t tiles = 0;

  UPSWEEP_HOST_DEVICE explicit carry(double initial = 0) : before_group(start(initial)) {}

  [[nodiscard]] UPSWEEP_HOST_DEVICE state entering() const {
    return tiles % (group_size / tile_size) == 0 ? before_group : in_group(before_group);
  }

  /// Takes a tile by its map: those of its runs, folded left to right from the default map.
  UPSWEEP_HOST_DEVICE void skip(const map& tile) {
    in_group = then(in_group, tile);
    if (!ends(group_size / tile_size, tiles++)) return;
    before_group = in_group(before_group);
    in_group = {};
  }
};

/// The state that enters each run, from the maps of the runs before it.
struct chain {
  carry tiles;
  map in_tile;
  state entering;
  std::uint64_t runs = 0;

  UPSWEEP_HOST_DEVICE explicit chain(double initial = 0)
      : tiles(initial), entering(start(initial)) {}

  UPSWEEP_HOST_DEVICE void skip(const map& run) {
    in_tile = then(in_tile, run);
    entering = run(entering);
    if (!ends(runs_per_tile, runs++)) return;
    tiles.skip(in_tile);
    in_tile = {};
    entering = tiles.entering();
  }
};

/// The recurrence, one element at a time: the reference for every back end.
template <class T>
class accumulator {
 public:
  UPSWEEP_HOST_DEVICE explicit accumulator(T initial = 0) : chain_(initial), loop_(initial) {}

  /// Takes the next input, and returns its output.
  UPSWEEP_HOST_DEVICE T push(T a, T b) {
    loop_ = step(a, loop_, b);
    if (handed_over_) return loop_;
    if (position_ % run_size == 0) {
      allowance_ = allowance<T>(chain_.entering);
      regrouped_ = static_cast<T>(chain_.entering.value);
      run_ = {};
    }
    run_.push(a, b);
    regrouped_ = step(a, regrouped_, b);
    handed_over_ = run_.peak > allowance_;
    if (ends(run_size, position_++)) chain_.skip(run_.to_map());
    return handed_over_ ? loop_ : regrouped_;
  }

  [[nodiscard]] UPSWEEP_HOST_DEVICE bool handed_over() const { return handed_over_; }

 private:
  chain chain_;
  run_totals<T> run_;
  T loop_;
  T regrouped_ = 0;
  T allowance_ = 0;
  std::uint64_t position_ = 0;
  bool handed_over_ = false;
};

}  // namespace upsweep::order::recurrence
