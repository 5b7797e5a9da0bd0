// Exponentially weighted statistics down a column, with pandas' meaning.
#pragma once

#include <cstddef>
#include <cstdint>

#include <upsweep/parallel/threads.hpp>

#include "tables/column.hpp"
#include "tables/grouping.hpp"

namespace upsweep::tables {

enum class ewm_statistic : std::uint8_t { mean, var, std };

struct ewm_options {
  double alpha = 0.5;  // in (0, 1]: the share of its weight that the past loses at each step
  bool adjust = true;
  bool ignore_na = false;
  bool bias = false;
  std::size_t min_periods = 0;
  const column* times = nullptr;  // signed integers that never fall within a group; for the mean
  double halflife = 1;            // the ticks of `times` in a step, which is above 0
};

/// Writes the statistic of the values up to each row, among the rows of its group if `by` is not
/// null, as doubles. An infinity counts as missing. The columns must be of one length. A time that
/// is missing or out of order throws std::invalid_argument. Working memory is a few words for each
/// group.
void ewm(ewm_statistic statistic, const column& x, grouping* by, const ewm_options& options,
         const result& y, threads limit);

}  // namespace upsweep::tables
