// Sums of durations must not wrap, as those of integers may.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <string>

#include "tables/column.hpp"

namespace upsweep::tables {

/// Throws std::overflow_error if a running sum in `y` wrapped, or became NaT. A row's value and its
/// total give the total before it, whatever its group.
inline void require_no_wrap(const column& x, const result& y) {
  constexpr std::size_t strip = 512;
  const gaps missing{y.validity};
  const auto* const totals = static_cast<const std::int64_t*>(y.values.data);
  std::int64_t buffer[strip];
  for (std::size_t first = 0; first < x.size(); first += strip) {
    const std::size_t count = std::min(strip, x.size() - first);
    const std::int64_t* const values = x.read(first, count, buffer, nullptr);
    for (std::size_t i = 0, row = first; i < count; ++i, ++row) {
      std::int64_t before = 0;
      const bool wrapped = __builtin_sub_overflow(totals[row], values[i], &before) ||
                           totals[row] == std::numeric_limits<std::int64_t>::min();
      if (wrapped && !missing.marks(row)) {
        throw std::overflow_error("the sum of durations overflows at row " + std::to_string(row) +
                                  ": use a coarser unit");
      }
    }
  }
}

}  // namespace upsweep::tables
