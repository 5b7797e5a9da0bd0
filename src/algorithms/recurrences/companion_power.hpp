// The length over which a higher-order recurrence decays, and what it does there to a state.
#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "algorithms/recurrences/rows.hpp"

namespace upsweep::detail::recurrence {

// A run's length is a multiple of this. It is no power of two, to spread runs over cache sets.
inline constexpr std::size_t filter_run_unit = 272;

// Beyond this, a thread's buffers outweigh the gain.
inline constexpr std::size_t longest_filter_run = 32 * filter_run_unit;

/// How far roundings may be amplified on their way into a state, in the wider precision, and still
/// stay well below one rounding of T.
template <class T>
inline constexpr double spare_precision = std::same_as<T, float> ? 0x1p26 : 0x1p49;

/// The largest state that is regrouped. It leaves room for a transient before the decay.
template <class T>
inline constexpr double moderate = std::same_as<T, float> ? 0x1p100 : 0x1p900;

/// The plain loop, in place on `y`, which has the earlier values before it.
template <class T, class Coefficient>
void filter_loop(std::span<const Coefficient> a, T* y, std::size_t count) {
  for (T* at = y; at != y + count; ++at) {
    T sum = *at;
    for (std::size_t k = a.size(); k > 0; --k) sum = rule::step<T>(a[k - 1], *(at - k), sum);
    *at = sum;
  }
}

/// The companion matrix to the power `length`, column by column, on states that are oldest first.
template <class T>
struct matrix_power {
  std::size_t length = 0;
  std::vector<rule::gain<T>> entries;
};

/// Where `length` steps take a state that is `height` at position `j` and otherwise zero.
template <class T>
std::vector<order::wide<T>> wide_response(std::span<const T> a, std::size_t j, double height,
                                          std::size_t length) {
  std::vector<order::wide<T>> y(a.size() + length);
  y[j] = order::widened<T>(height);
  for (std::size_t i = a.size(); i < y.size(); ++i) {
    for (std::size_t k = a.size(); k > 0; --k) {
      y[i] = order::multiply_add(order::widened<T>(a[k - 1]), y[i - k], y[i]);
    }
    y[i] = order::normalised(y[i]);
  }
  return {y.data() + length, y.data() + y.size()};
}

/// The least power below `size` that halves every state, from the loop's responses to large ones.
/// There is none for a recurrence that is too ill-conditioned to regroup.
template <class T>
std::optional<matrix_power<T>> halving_power(std::span<const T> a, std::size_t size) {
  constexpr double large = moderate<double>;
  const std::size_t order = a.size();
  if (order == 0 || order > highest_order || size <= filter_run_unit) return {};
  std::vector<double> responses(order * order);
  for (std::size_t j = 0; j < order; ++j) responses[j * order + j] = large;
  const auto halves = [&responses] {
    double total = 0;
    for (const double response : responses) total += std::fabs(response);
    return total <= large / 2;
  };
  // Every step's rounding adds a multiple of the newest value's response, and the power amplifies
  // a state's by the highest response.
  double total_response = 0;
  double peak = 0;
  for (std::size_t length = filter_run_unit; length < size && length <= longest_filter_run;
       length += filter_run_unit) {
    for (std::size_t j = 0; j < order; ++j) {
      double values[highest_order + filter_run_unit] = {};
      std::copy_n(&responses[j * order], order, values);
      filter_loop(a, values + order, filter_run_unit);
      std::copy_n(values + filter_run_unit, order, &responses[j * order]);
      for (const double value : values) {
        peak = std::max(peak, std::fabs(value) / large);
        if (j + 1 == order) total_response += std::fabs(value) / large;
      }
    }
    if (!(total_response * peak <= spare_precision<T>)) return {};
    if (!halves()) continue;
    matrix_power<T> power{length, {}};
    for (std::size_t j = 0; j < order; ++j) {
      for (const order::wide<T>& response : wide_response(a, j, large, length)) {
        responses[power.entries.size()] = order::rounded(response);
        power.entries.push_back(rule::gain<T>::of(response, large));
      }
    }
    if (!halves()) return {};
    return power;
  }
  return {};
}

}  // namespace upsweep::detail::recurrence
