// The order of y[i] = a[i] * y[i-1] + b[i], and of bidiagonal solves, in float and double.
// docs/recurrences.md explains it.
//
// Every output comes from the plain loop, over a run of 128 elements; only the state that enters
// each run is regrouped, in twice the precision. That is sound while nothing amplifies its error.
// From the first element where something might, the *handover*, every output is that of the plain
// loop from element 0. So are the first 1,024.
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

// The levels of pairs from runs up to a tile, and from tiles up to a group.
inline constexpr std::size_t run_levels = 5;
inline constexpr std::size_t tile_levels = 6;
static_assert(run_size << run_levels == tile_size && tile_size << tile_levels == group_size);

// Slices up to this long need no maps, so a batch of them costs what the loop does. A single long
// array pays for it with about two microseconds on one thread.
inline constexpr std::size_t head_size = 8 * run_size;

// How much amplification of a regrouped state's error is tolerated: six bits. Coefficients that
// only now and then exceed one stay below it.
inline constexpr double growth_limit = 64;

/// The largest state that is regrouped: growth_limit times it is still finite.
template <class T>
inline constexpr T largest_state = static_cast<T>(std::same_as<T, float> ? 0x1p120 : 0x1p1016);

template <class T>
inline constexpr double least_normal = std::same_as<T, float> ? 0x1p-126 : 0x1p-1022;

/// Brings the largest T to the largest double, so that an offset overflows where the loop would.
template <class T>
inline constexpr double offset_scale = std::same_as<T, float> ? 0x1p896 : 1;

/// One step of the plain loop.
template <class T>
UPSWEEP_HOST_DEVICE T step(T a, T y, T b) {
  return times(a, y) + b;
}

/// y[i] = a * y[i-1] + b.
template <class T>
struct affine_row {
  T a;
  T b;

  [[nodiscard]] UPSWEEP_HOST_DEVICE T next(T y) const { return step(a, y, b); }
};

/// diagonal * y[i] + off * y[i-1] = right.
template <class T>
struct bidiagonal_row {
  T diagonal;
  T off;
  T right;

  [[nodiscard]] UPSWEEP_HOST_DEVICE T next(T y) const { return (right - times(off, y)) / diagonal; }
};

/// How far a run's coefficients may amplify the error of the state that enters it. Earlier growth
/// counts against that, unless the state has grown as much as its terms.
template <class T>
UPSWEEP_HOST_DEVICE T allowance(const state<T>& entering) {
  const double size = std::fabs(rounded(entering.value));
  if (!(size <= largest_state<T>)) return 0;
  // Terms that cancel exactly may have swallowed a small one, which the loop keeps.
  if (size == 0 && entering.term > growth_limit * least_normal<T>) return 0;
  if (entering.growth <= 1 || entering.term <= size) return static_cast<T>(growth_limit);
  return static_cast<T>(
      times(double{growth_limit}, larger(size / entering.term, 1 / entering.growth)));
}

/// What is watched for a handover, from the start of a run. Only `growth` ever falls.
///
/// `reach` and `scale` tell where substitution may overflow, and stay infinite, although its
/// quotients do not. The map of a recurrence overflows with its loop, and so needs neither.
template <class T>
struct gauges {
  static constexpr T largest_reach = largest_state<T> / run_size;

  T growth = 1;  // the largest product of coefficients from any point of the run up to here
  T peak = 1;    // the largest `growth`
  T reach = 0;   // the largest |right / diagonal|
  T scale = 1;   // the largest |off|, or 1

  UPSWEEP_HOST_DEVICE void push(const affine_row<T>& row) { grow(std::fabs(row.a)); }

  UPSWEEP_HOST_DEVICE void push(const bidiagonal_row<T>& row) {
    const T reciprocal = 1 / row.diagonal;
    const T size = std::fabs(times(row.off, reciprocal));
    // A quotient of doubles that underflows would drop what a large state adds to the next.
    const bool lost = std::same_as<T, double> && size < least_normal<T> && row.off != 0;
    grow(lost ? largest_state<T> : size);
    reach = larger(std::fabs(times(row.right, reciprocal)), reach);
    scale = larger(std::fabs(row.off), scale);
  }

  [[nodiscard]] UPSWEEP_HOST_DEVICE bool call_for_handover(const state<T>& entering) const {
    return peak > allowance(entering) || times(scale, reach) > largest_reach ||
           times<double>(scale, std::fabs(rounded(entering.value))) > largest_state<T>;
  }

 private:
  UPSWEEP_HOST_DEVICE void grow(T size) {
    growth = larger(times(size, growth), T(1));
    peak = larger(growth, peak);
  }
};

/// What is gathered over a run, whatever state enters it.
template <class T>
struct run_totals {
  // Where the recurrence takes a state of 0, times offset_scale; and where it takes the largest
  // one without b, which underflows no sooner than a real state would.
  wide<T> offset = widened<T>(0);
  wide<T> response = widened<T>(largest_state<T>);
  gauges<T> watched;

  UPSWEEP_HOST_DEVICE void push(const affine_row<T>& row) {
    advance(double{row.a}, double{row.b});
    watched.push(row);
  }

  UPSWEEP_HOST_DEVICE void push(const bidiagonal_row<T>& row) {
    const double reciprocal = 1 / double{row.diagonal};
    advance(quotient<T>(-row.off, row.diagonal, reciprocal),
            quotient<T>(row.right, row.diagonal, reciprocal));
    watched.push(row);
  }

  [[nodiscard]] UPSWEEP_HOST_DEVICE gain<T> factor() const {
    return gain<T>::of(response, largest_state<T>);
  }

  /// Terms may have grown and cancelled within `offset`. And `term` is never zero, because a loop
  /// that underflows can leave a subnormal behind.
  [[nodiscard]] UPSWEEP_HOST_DEVICE state<T> from_zero() const {
    wide<T> value = offset;
    if constexpr (std::same_as<T, float>) value = times(value, 1 / offset_scale<T>);
    const double term = times<double>(std::fabs(rounded(value)), watched.growth);
    return {value, watched.growth, larger(term, double{least_normal<T>})};
  }

  [[nodiscard]] UPSWEEP_HOST_DEVICE map<T> to_map() const { return {factor(), from_zero()}; }

 private:
  template <class Number>
  UPSWEEP_HOST_DEVICE void advance(const Number& a, Number b) {
    if constexpr (std::same_as<T, float>) b = times(b, double{offset_scale<T>});
    offset = multiply_add(a, offset, b);
    response = multiply(a, response);
  }
};

template <class T>
using run_chain = chain<T, run_levels + tile_levels>;
template <class T>
using tile_chain = chain<T, tile_levels>;

/// The recurrence, one element at a time: the reference for every back end.
template <class T>
class accumulator {
 public:
  UPSWEEP_HOST_DEVICE explicit accumulator(T initial = 0) : chain_(initial), loop_(initial) {}

  /// Takes the next input, and returns its output.
  UPSWEEP_HOST_DEVICE T push(T a, T b) { return push(affine_row<T>{a, b}); }

  template <class Row>
  UPSWEEP_HOST_DEVICE T push(const Row& row) {
    loop_ = row.next(loop_);
    if (handed_over_) return loop_;
    if (position_ % run_size == 0) {
      regrouped_ = chain_.entering().narrow();
      run_ = {};
    }
    run_.push(row);
    regrouped_ = row.next(regrouped_);
    handed_over_ = run_.watched.call_for_handover(chain_.entering());
    if (ends(run_size, position_++)) chain_.skip(run_.to_map());
    return handed_over_ || position_ <= head_size ? loop_ : regrouped_;
  }

  [[nodiscard]] UPSWEEP_HOST_DEVICE bool handed_over() const { return handed_over_; }

 private:
  run_chain<T> chain_;
  run_totals<T> run_;
  T loop_;
  T regrouped_ = 0;
  std::uint64_t position_ = 0;
  bool handed_over_ = false;
};

}  // namespace upsweep::order::recurrence
