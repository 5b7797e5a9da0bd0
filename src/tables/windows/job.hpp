// A rolling statistic as its kernels see it, with pandas' options resolved.
#pragma once

#include <cstddef>
#include <cstdint>

#include <upsweep/detail/numbers.hpp>

#include "tables/rolling.hpp"

namespace upsweep::tables::windows {

using detail::int128;

/// A missing row, among integers that are read as int128.
inline constexpr int128 no_integer = int128{1} << 64;

/// Thrown on reading an integer on which doubles might round. The job must start again, as wide.
struct outgrown {};

struct job {
  rolling_statistic statistic;
  const column& x;
  std::uint64_t most_terms;  // how many integers of x must add up exactly; 0 if none need be exact
  bool wide;                 // x is read as int128
  double min_periods;
  double ddof;
  const result& destination;
  double* y;  // its values
  threads limit;

  /// A window with fewer values has no result.
  [[nodiscard]] double least_values() const;

  /// Whether the values have no low halves to add, as `float`s have none, or add up exactly.
  [[nodiscard]] bool has_short_values() const;

  /// Rows [first, first + n), where they are or else in `buffer`. A missing one is NaN. A count is
  /// the sum of a column that has 1 where `x` is present and 0 elsewhere, and is given that.
  const double* read(std::size_t first, std::size_t n, double* buffer) const;
  const int128* read(std::size_t first, std::size_t n, int128* buffer) const;
};

/// The window of row i is the `width` rows that end with row i + `ahead`, as far as they exist.
struct by_rows {
  std::size_t width;     // at least 1
  std::ptrdiff_t ahead;  // at least -1, and less than half the width
};

/// The window of a row starts with the first that is less than `back` ticks before it, and ends
/// with the last that is less than `ahead` after it. With `ends_at_row` it ends with the row
/// itself.
struct by_time {
  const column& times;
  std::uint64_t back;
  std::uint64_t ahead;
  bool ends_at_row;
};

/// The most rows that a vector lane scans at once. Their partials take up to 64 KiB. With half as
/// many, the work for each piece begins to show. It is part of the order of longer windows.
inline constexpr std::ptrdiff_t piece_rows = 512;

/// Vectors have 256 bits at most, as in the scans.
inline constexpr std::size_t most_lanes = 4;

/// One group, with blocks or pieces side by side in vector lanes. The job is not wide. Marks
/// the NaNs that it writes.
void roll_blocks(const job& work, by_rows shape);

/// A row at a time, with a queue for each group. `by` may be null.
void roll_queues(const job& work, grouping* by, by_rows shape);
void roll_queues(const job& work, grouping* by, const by_time& shape);

}  // namespace upsweep::tables::windows
