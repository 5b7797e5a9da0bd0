// One recurrence of floats or doubles, in the order of order::recurrence.
#pragma once

#include <cmath>

#include "algorithms/recurrences/arrays.hpp"

namespace upsweep::detail::recurrence {

/// Runs the plain loop from element 0, writes its outputs from the given index on, and returns
/// its last state.
template <class T>
using handover = function_ref<T(std::size_t)>;

/// solve(), with the caller's own plain loop.
template <class T>
T solve_regrouped(threads limit, const problem<T>& task, handover<T> loop);

/// The totals of a whole run of one coefficient, as far as they matter and do not depend on b.
template <class T>
rule::run_totals<T> constant_totals(T a) {
  rule::run_totals<T> totals;
  totals.common = a;
  if (totals.has_equal_gain() && std::fabs(a) <= 1) return totals;
  for (std::size_t i = 0; i < run_size; ++i) totals.push(a, 0);
  return totals;
}

/// run_totals::to_map(), without working out the gain of the same coefficient again.
template <class T>
class map_maker {
 public:
  rule::map operator()(const rule::run_totals<T>& totals) {
    if (!totals.has_equal_gain()) return totals.to_map();
    if (totals.common != common_) {
      common_ = totals.common;
      gain_ = totals.factor();
    }
    return {gain_, totals.from_zero()};
  }

 private:
  T common_ = 0;
  rule::gain gain_;
};

}  // namespace upsweep::detail::recurrence
