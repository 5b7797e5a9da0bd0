// The order of a recursive filter. docs/filters.md explains it.
//
// Every output comes from the plain loop, over a run of 256 samples. After the head, the states
// that enter a run are regrouped: they come from those that entered the run before and from its
// samples, by the tables. Where the loop might overflow, or has, they are the loop's own.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

#include <upsweep/order/filter_tables.hpp>

namespace upsweep::order::filter {

/// A cascade with more states is applied in pieces that have this many, since the tables grow as
/// the square of their number.
inline constexpr std::size_t most_states = 32;

/// The samples that are the plain loop's from the start. They take longer than making the tables.
template <class T>
std::size_t head_size(const cascade<T>& filter) {
  return (2 + filter.states()) * 8 * run_size;
}

/// The states between two runs.
template <class T>
class carry {
 public:
  using C = detail::at_least_double_t<T>;

  /// Takes the loop's states.
  void set(const cascade<T>& filter, const T* z) {
    std::copy_n(z, filter.states(), values_);
    shifted_ = false;
  }

  /// Gives those from which the loop starts.
  void get(const cascade<T>& filter, T* z) const {
    for (std::size_t k = 0; k < filter.states(); ++k) {
      const bool moved = shifted_ && k % 2 == 1;
      z[k] = static_cast<T>(moved ? values_[k] - product(pole_mean(filter, k / 2), values_[k - 1])
                                  : values_[k]);
    }
  }

  /// Moves over a run, whose samples' sizes sum to `reach`, and whose weighted sums are `totals`.
  /// Returns false, and does nothing, if only the loop can.
  bool skip(const cascade<T>& filter, const tables<T>& by, const C* totals, double reach) {
    const std::size_t n = filter.states();
    bool moderate = reach <= by.largest_reach;
    for (std::size_t k = 0; k < n; ++k) moderate &= size_of(values_[k]) <= by.largest_states[k];
    if (!moderate) return std::all_of(values_, values_ + n, is_lost);

    for (std::size_t k = 1; filter.order == 2 && !shifted_ && k < n; k += 2) {
      values_[k] += product(pole_mean(filter, k / 2), values_[k - 1]);
    }
    shifted_ = filter.order == 2;
    C before[most_states];
    std::copy_n(values_, n, before);
    for (std::size_t i = 0, end = 0; i < n; ++i) {
      if (i == end) end += filter.order;
      C sum = totals[i];
      for (std::size_t j = 0; j < end; ++j) sum += product(by.power[i * n + j], before[j]);
      values_[i] = sum;
    }
    return true;
  }

  void come_to_rest(const cascade<T>& filter) { order::filter::come_to_rest(filter, values_); }

 private:
  /// States that are all NaN stay so.
  static bool is_lost(const C& x) {
    return std::isnan(std::real(x)) && (!detail::complex_number<C> || std::isnan(std::imag(x)));
  }

  C values_[most_states]{};
  bool shifted_ = false;
};

/// Filters `x` in place, from the states `z`, which it moves on: the reference for every back end.
/// Requires at most `most_states`, of `float`, `double` or their complex types.
template <class T>
void solve(const cascade<T>& filter, T* x, std::size_t size, T* z) {
  using C = detail::at_least_double_t<T>;
  const auto by = tables<T>::of(filter);
  const std::size_t n = filter.states();
  carry<T> between;
  for (std::size_t first = 0; first < size; first += run_size) {
    const std::size_t count = std::min(run_size, size - first);
    const bool silent = x[first + count - 1] == T(0);
    const bool regroups = by && first >= head_size(filter) && first + count < size;
    if (first == head_size(filter)) between.set(filter, z);
    C totals[most_states]{};
    double reach[2] = {};
    for (std::size_t i = 0; i < count; ++i) {
      const C sample = x[first + i];
      for (std::size_t k = 0; regroups && k < n; ++k) {
        totals[k] += product(by->weights[i * n + k], sample);
      }
      reach[0] += std::fabs(std::real(sample));
      reach[1] += std::fabs(std::imag(sample));
      x[first + i] = step(filter, x[first + i], z);
    }
    if (regroups) {
      if (!between.skip(filter, *by, totals, reach[0] + reach[1])) between.set(filter, z);
      if (silent) between.come_to_rest(filter);
      between.get(filter, z);
    } else if (silent) {
      come_to_rest(filter, z);
    }
  }
}

}  // namespace upsweep::order::filter
