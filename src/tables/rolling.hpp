// Statistics of a window that slides down a column, with pandas' meaning.
#pragma once

#include <cstddef>
#include <cstdint>

#include <upsweep/parallel/threads.hpp>

#include "tables/column.hpp"
#include "tables/grouping.hpp"

namespace upsweep::tables {

enum class rolling_statistic : std::uint8_t { sum, mean, count, var, std, min, max };

struct window {
  std::int64_t length = 1;        // in rows, or in the ticks of `times`; not negative
  const column* times = nullptr;  // integers that never fall, or never rise, within each group
  std::size_t min_periods = 1;    // of values that are present; for a count, of rows
  bool center = false;
  bool closed_left = false;
  bool closed_right = true;
  int ddof = 1;  // not negative
};

/// Writes the statistic of each row's window, among the rows of its group if `by` is not null, to a
/// dense array of doubles, and marks its NaNs. A result depends on no value outside its window. An
/// infinity is missing, except to a count. The columns must be of one length. A time that is
/// missing or out of order throws std::invalid_argument.
///
/// Time does not grow with the window. Working memory is in proportion to one window's rows, for
/// each group or thread.
void rolling(rolling_statistic statistic, const column& x, grouping* by, const window& shape,
             const result& y, threads limit);

}  // namespace upsweep::tables
