// What a run of samples does to a filter's states: they become power * states + weights * samples.
//
// Where a section's poles are close together, its two states nearly cancel, and a rounding of
// either is amplified by about one over the poles' distance. So the tables are in a *shifted*
// basis, (z0, z1 + c z0), where c is the poles' mean. There a step is [[c, 1], [d, c]], with d the
// square of half that distance: a normal matrix but for a scaling, to which floating point is
// blind. The tables are computed in twice the precision of `double`, and rounded once.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <limits>
#include <optional>
#include <vector>

#include <upsweep/order/filter_poles.hpp>
#include <upsweep/order/twofold.hpp>

namespace upsweep::order::filter {

/// A real or complex number in twice the precision of `double`.
template <class C>
struct extended {
  twofold re{}, im{};

  extended() = default;
  extended(const C& x) : re{std::real(x), 0}, im{std::imag(x), 0} {}

  [[nodiscard]] C nearest() const {
    if constexpr (detail::complex_number<C>) {
      return {rounded(re), rounded(im)};
    } else {
      return rounded(re);
    }
  }

  /// Adds a * y.
  void add(const extended& a, const extended& y) {
    re = multiply_add(a.re, y.re, re);
    if constexpr (detail::complex_number<C>) {
      re = multiply_add({-a.im.high, -a.im.low}, y.im, re);
      im = normalised(multiply_add(a.im, y.re, multiply_add(a.re, y.im, im)));
    }
    re = normalised(re);
  }
};

/// The mean of the poles of a stage of order 1 or 2, as if it had two.
template <class T>
detail::at_least_double_t<T> pole_mean(const cascade<T>& filter, std::size_t stage) {
  return times(-0.5, detail::at_least_double_t<T>(filter.a(stage)[1]));
}

template <class T>
struct tables {
  using C = detail::at_least_double_t<T>;

  std::vector<C> power;    // row by row; zero beyond the end of a row's own stage
  std::vector<C> weights;  // for each sample of a run, one for each state
  // From states and a sum of the samples' sizes within these, nothing in a run overflows.
  std::vector<double> largest_states;
  double largest_reach = 0;

  /// Nothing if the filter must run in sequence.
  static std::optional<tables> of(const cascade<T>& filter) {
    tables made;
    if (!may_regroup(filter) || !made.set_weights(filter) || !made.set_power(filter)) return {};
    return made;
  }

 private:
  using states = std::vector<extended<C>>;

  static void advance(const cascade<T>& filter, extended<C> x, extended<C>* z) {
    for (std::size_t stage = 0; stage < filter.stages; ++stage, z += filter.order) {
      extended<C> y = z[0];
      y.add(C(filter.b(stage)[0]), x);
      for (std::size_t k = 1; k <= filter.order; ++k) {
        z[k - 1] = k < filter.order ? z[k] : extended<C>();
        z[k - 1].add(C(filter.b(stage)[k]), x);
        z[k - 1].add(C(-filter.a(stage)[k]), y);
      }
      x = y;
    }
  }

  /// Writes `z` in the shifted basis, `step` apart.
  static void round_shifted(const cascade<T>& filter, const extended<C>* z, C* to,
                            std::size_t step) {
    for (std::size_t k = 0; k < filter.states(); ++k) {
      extended<C> w = z[k];
      if (filter.order == 2 && k % 2 == 1) w.add(pole_mean(filter, k / 2), z[k - 1]);
      to[k * step] = w.nearest();
    }
  }

  /// The greater of `peak` and the sizes of `count` values, or NaN.
  static double raised(double peak, const extended<C>* values, std::size_t count) {
    for (std::size_t k = 0; k < count; ++k) {
      const double size = size_of(values[k].nearest());
      if (std::isnan(size) || size > peak) peak = size;
    }
    return peak;
  }

  /// The largest state for which a step's own products, and growth between the powers that were
  /// looked at, are still far from overflow.
  static double ceiling(const cascade<T>& filter) {
    double through = 1, largest = 1;
    for (std::size_t stage = 0; stage < filter.stages; ++stage) {
      through = times(through, std::max<double>(size_of(filter.b(stage)[0]), 1));
      for (const T* c = filter.b(stage); c != filter.b(stage + 1); ++c) {
        largest = std::max<double>(largest, size_of(*c));
      }
    }
    return std::numeric_limits<detail::part_t<T>>::max() / 0x1p32 / through / largest;
  }

  /// Squares the step's matrix, which is kept column by column.
  bool set_power(const cascade<T>& filter) {
    const std::size_t n = filter.states();
    const auto stage_start = [&](std::size_t k) { return k - k % filter.order; };
    states matrix(n * n), square;
    std::vector<double> peaks(n, 1);
    for (std::size_t j = 0; j < n; ++j) {
      matrix[j * n + j] = C(1);
      advance(filter, {}, &matrix[j * n]);
    }
    for (std::size_t steps = 1;; steps *= 2) {
      for (std::size_t j = 0; j < n; ++j) peaks[j] = raised(peaks[j], &matrix[j * n], n);
      if (steps == run_size) break;
      square.assign(n * n, {});
      for (std::size_t j = 0; j < n; ++j) {
        for (std::size_t k = stage_start(j); k < n; ++k) {
          for (std::size_t i = stage_start(k); i < n; ++i) {
            square[j * n + i].add(matrix[k * n + i], matrix[j * n + k]);
          }
        }
      }
      matrix.swap(square);
    }

    power.resize(n * n);
    for (std::size_t j = 0; j < n; ++j) {
      if (!std::isfinite(peaks[j])) return false;
      for (std::size_t i = 0; filter.order == 2 && j % 2 == 0 && i < n; ++i) {
        matrix[j * n + i].add(-pole_mean(filter, j / 2), matrix[(j + 1) * n + i]);
      }
      round_shifted(filter, &matrix[j * n], &power[j], n);
      largest_states.push_back(ceiling(filter) / peaks[j]);
    }
    return true;
  }

  /// The states' impulse responses, backwards.
  bool set_weights(const cascade<T>& filter) {
    const std::size_t n = filter.states();
    states z(n);
    double peak = 1;
    weights.resize(run_size * n);
    for (std::size_t i = run_size; i-- > 0;) {
      advance(filter, C(i + 1 == run_size ? 1 : 0), z.data());
      peak = raised(peak, z.data(), n);
      round_shifted(filter, z.data(), &weights[i * n], 1);
    }
    // A weight this far below a state's largest adds nothing but subnormal products.
    for (std::size_t k = 0; k < n; ++k) {
      double largest = 0;
      for (std::size_t i = k; i < weights.size(); i += n) {
        largest = std::max(largest, size_of(weights[i]));
      }
      for (std::size_t i = k; i < weights.size(); i += n) {
        if (size_of(weights[i]) < times(largest, 0x1p-600)) weights[i] = 0;
      }
    }
    largest_reach = ceiling(filter) / peak;
    return std::isfinite(peak);
  }
};

}  // namespace upsweep::order::filter
