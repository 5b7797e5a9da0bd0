// Turns pandas' options into a window's bounds, and picks the kernel.
#include "tables/rolling.hpp"

#include <algorithm>
#include <atomic>
#include <limits>

#include <upsweep/detail/parallel/team.hpp>
#include <upsweep/detail/simd/ieee_scope.hpp>
#include <upsweep/detail/windows/planner.hpp>

#include "tables/windows/job.hpp"

namespace upsweep::tables {
namespace {

/// Whether doubles might round the integers of `x`, or a sum of `rows` of them.
bool outgrows_doubles(const column& x, std::size_t rows, threads limit) {
  const std::uint64_t exact_below = (std::uint64_t{1} << 53) / rows;
  const detail::element_type type = x.type();
  if (!type.is_integer() || (type.size < 8 && exact_below >> (8 * type.size) != 0)) return false;
  const bool is_unsigned = type == detail::element_of<std::uint64_t>;
  std::atomic<bool> found = false;
  const auto search = [&](std::size_t first, std::size_t last) {
    constexpr std::size_t strip = 512;  // on the stack
    std::int64_t room[strip];
    std::uint8_t present[strip];
    for (; first < last && !found; first += strip) {
      const std::size_t count = std::min(strip, last - first);
      const std::int64_t* const values = x.read(first, count, room, present);
      const std::uint64_t shift = is_unsigned ? 0 : exact_below;
      for (std::size_t i = 0; i < count; ++i) {
        const bool large = static_cast<std::uint64_t>(values[i]) + shift >= exact_below + shift;
        if (large && present[i] != 0) found = true;
      }
    }
  };
  parallel::for_ranges(limit, x.size(), 4 * detail::least_window_run, search);
  return found;
}

windows::by_time time_bounds(const window& shape) {
  const auto length = static_cast<std::uint64_t>(shape.length);
  // Half of an odd length ends between two ticks, so no row lies on either edge.
  const bool between = shape.center && length % 2 == 1;
  const bool left = shape.closed_left || between, right = shape.closed_right || between;
  const std::uint64_t back = (shape.center ? length / 2 : length) + (left ? 1 : 0);
  const std::uint64_t ahead = shape.center ? length / 2 + (right ? 1 : 0) : 0;
  // A window that ends before its row's time cannot also start after it.
  return {*shape.times, right ? back : std::max<std::uint64_t>(back, 1), ahead,
          right && !shape.center};
}

/// Gives each row that has a group `value`.
void fill_groups(grouping& by, double value, double* y, threads limit) {
  by.for_each_batch(false, limit, [&](const batch& rows) {
    std::transform(rows.codes, rows.codes + rows.size, y + rows.first, [&](std::uint32_t code) {
      return code != no_group ? value : std::numeric_limits<double>::quiet_NaN();
    });
  });
}

}  // namespace

void rolling(rolling_statistic statistic, const column& x, grouping* by, const window& shape,
             const result& y, threads limit) {
  const auto n = static_cast<std::int64_t>(x.size());
  if (n == 0) return;
  const simd::ieee_scope scope;
  const bool adds = statistic == rolling_statistic::sum || statistic == rolling_statistic::mean;
  const bool spread = statistic == rolling_statistic::var || statistic == rolling_statistic::std;
  // Beyond this, every window holds the whole column.
  const std::int64_t length = std::min(shape.length, 2 * n + 2);
  const std::int64_t most_rows = shape.times != nullptr ? n : std::min(n, length + 1);
  const windows::job work{statistic,
                          x,
                          (adds || spread) && outgrows_doubles(x, adds ? most_rows : 1, limit),
                          static_cast<double>(shape.min_periods),
                          static_cast<double>(shape.ddof),
                          y.values.as<double>(),
                          limit};
  if (shape.times != nullptr) return windows::roll_queues(work, by, time_bounds(shape));

  const std::int64_t open_right = shape.closed_right ? 0 : 1;
  const std::int64_t width = length + (shape.closed_left ? 1 : 0) - open_right;
  const std::int64_t centre = length == 0 ? -1 : shape.center ? (length - 1) / 2 : 0;
  const bool totals = statistic == rolling_statistic::sum || statistic == rolling_statistic::count;
  const double of_no_rows =
      totals && shape.min_periods == 0 ? 0 : std::numeric_limits<double>::quiet_NaN();
  if (width <= 0) {
    if (by != nullptr) return fill_groups(*by, of_no_rows, work.y, limit);
    std::fill_n(work.y, n, of_no_rows);
    return;
  }
  const std::int64_t ahead = centre - open_right;
  const windows::by_rows rows{static_cast<std::size_t>(std::min(width, n + 1 + ahead)), ahead};
  if (by != nullptr || work.wide) return windows::roll_queues(work, by, rows);
  work.y[0] = of_no_rows;  // no block holds the end of a window that ends before the column
  windows::roll_blocks(work, rows);
}

}  // namespace upsweep::tables
