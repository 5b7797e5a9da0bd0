// What a filter's coefficients alone decide: whether it may be regrouped, and when it is at rest.
// The only function of the C library here is the real square root, whose bits are the same
// anywhere.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <limits>
#include <vector>

#include <upsweep/order/filter_loop.hpp>

namespace upsweep::order::filter {

using point = std::complex<double>;

inline double norm_of(const point& z) {
  return times(z.real(), z.real()) + times(z.imag(), z.imag());
}

/// The poles of a stage of order 1 or 2, as if it had two: mean + gap and mean - gap.
struct poles {
  point mean, gap;

  template <class T>
  poles(const cascade<T>& filter, std::size_t stage)
      : mean(times(-0.5, point(filter.a(stage)[1]))) {
    const point d = product(mean, mean) - point(filter.order == 2 ? filter.a(stage)[2] : T(0));
    const double major = std::sqrt((std::sqrt(norm_of(d)) + std::fabs(d.real())) / 2);
    const double minor = major == 0 ? 0 : d.imag() / (major + major);
    gap = d.real() >= 0 ? point(major, minor) : point(minor, major);
  }

  /// The share of its energy that the slower mode loses in a step.
  [[nodiscard]] double decay() const {
    return 1 - std::max(norm_of(mean + gap), norm_of(mean - gap));
  }
};

/// |c[0] z^2 + c[1] z + c[2]|.
template <class T>
double size_at(const T* c, const point& z) {
  return std::sqrt(norm_of(product(product(point(c[0]), z) + point(c[1]), z) + point(c[2])));
}

/// The most by which a cascade's first sections and then the rest can amplify, each at the
/// frequency that suits it, beyond what the whole can. The peaks lie near the poles.
template <class T>
double inner_gain(const cascade<T>& filter) {
  const std::size_t n = filter.stages;
  std::vector<double> gains(n), up_to(n), from(n);
  const auto look_towards = [&](const point& pole) {
    if (norm_of(pole) == 0) return;
    const point z = times(1 / std::sqrt(norm_of(pole)), pole);
    double first = 1, rest = 1;
    for (std::size_t s = 0; s < n; ++s) {
      gains[s] = size_at(filter.b(s), z) / size_at(filter.a(s), z);
      up_to[s] = std::max(up_to[s], first = times(first, gains[s]));
    }
    for (std::size_t s = n; s-- > 0;) from[s] = std::max(from[s], rest = times(rest, gains[s]));
  };
  for (const point& z : {point(1), point(-1), point(0, 1)}) look_towards(z);
  for (std::size_t s = 0; s < n; ++s) {
    const poles at(filter, s);
    look_towards(at.mean + at.gap);
    look_towards(at.mean - at.gap);
  }
  double worst = 0;
  for (std::size_t s = 1; s < n; ++s) worst = std::max(worst, times(up_to[s - 1], from[s]));
  return worst / from[0];
}

/// Whether regrouped states are about as accurate as the loop's. Those of floats are computed with
/// 29 bits to spare, and need only decay.
template <class T>
bool may_regroup(const cascade<T>& filter) {
  constexpr bool spare_bits = std::same_as<detail::part_t<T>, float>;
  if (filter.order > 2) return false;  // it has no well-conditioned basis
  for (std::size_t stage = 0; stage < filter.stages; ++stage) {
    // The tables' errors repeat from run to run, so over a memory of m samples they may add up
    // m / 256 times. The loop's add up as the root of m, but are amplified by one over the poles'
    // gap. The limit holds the ratio to 2.
    const poles at(filter, stage);
    const double least = spare_bits ? 0 : norm_of(at.gap) / (2 * run_size);
    if (!(at.decay() >= std::max(least, 0x1p-28))) return false;
  }
  // A signal that the first sections stop leaves the loop's later states small, and their errors
  // too. A weighted sum errs as if it had passed. Over the classic designs the error was up to 5
  // times the loop's at an inner gain of 70, 9 times at 270 and 400 times at 28,000.
  return spare_bits || filter.stages == 1 || inner_gain(filter) <= 70;
}

/// The size below which a stage's states count as none. Later stages may amplify them back to the
/// normal numbers, so before the last it is the band in which rounding alone keeps them moving.
template <class T>
detail::part_t<T> resting_size(const cascade<T>& filter, std::size_t stage) {
  using limits = std::numeric_limits<detail::part_t<T>>;
  if (filter.order > 2) return limits::min();
  const double decay = poles(filter, stage).decay();
  if (!(decay > 0)) return 0;
  if (stage + 1 == filter.stages) return limits::min();
  const double band =
      2 / std::min({decay, size_at(filter.a(stage), 1), size_at(filter.a(stage), -1)});
  return std::min(limits::min(), static_cast<detail::part_t<T>>(2 + band) * limits::denorm_min());
}

/// Called after a run, or a signal, whose last sample is zero. A stage whose states have decayed
/// into the subnormal numbers stops, since the loop would circle there for ever, and slowly. To
/// zero only some would excite it again.
template <class T, class State>
void come_to_rest(const cascade<T>& filter, State* z) {
  for (std::size_t stage = 0; stage < filter.stages; ++stage, z += filter.order) {
    detail::part_t<State> size = 0;
    for (std::size_t k = 0; k < filter.order; ++k) size += size_of(z[k]);
    const bool faint = size > 0 && size < std::numeric_limits<detail::part_t<T>>::min();
    if (faint && size < 2 * resting_size(filter, stage)) std::fill_n(z, filter.order, State(0));
  }
}

}  // namespace upsweep::order::filter
