// Turns pandas' options into a window's bounds, and picks the kernel.
#include "tables/rolling.hpp"

#include <algorithm>
#include <limits>

#include <upsweep/detail/parallel/team.hpp>
#include <upsweep/detail/simd/ieee_scope.hpp>

#include "tables/windows/job.hpp"

namespace upsweep::tables {
namespace {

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

void mark_all_nans(const windows::job& work) {
  if (work.destination.validity == nullptr) return;
  constexpr std::size_t share = std::size_t{1} << 18;  // about 100 us of marking
  parallel::for_ranges(work.limit, work.x.size(), share, [&](std::size_t first, std::size_t last) {
    work.destination.mark_nans(first, last - first);
  });
}

void roll_by_rows(const windows::job& work, grouping* by, const window& shape) {
  const auto n = static_cast<std::int64_t>(work.x.size());
  // Beyond this, every window holds the whole column.
  const std::int64_t length = std::min(shape.length, 2 * n + 2);
  const std::int64_t open_right = shape.closed_right ? 0 : 1;
  const std::int64_t width = length + (shape.closed_left ? 1 : 0) - open_right;
  const std::int64_t centre = length == 0 ? -1 : shape.center ? (length - 1) / 2 : 0;
  const double of_no_rows = work.least_values() == 0 ? 0 : std::numeric_limits<double>::quiet_NaN();
  const std::int64_t ahead = centre - open_right;
  const windows::by_rows rows{static_cast<std::size_t>(std::min(width, n + 1 + ahead)), ahead};
  if (width <= 0 && by != nullptr) {
    fill_groups(*by, of_no_rows, work.y, work.limit);
  } else if (width <= 0) {
    std::fill_n(work.y, n, of_no_rows);
  } else if (by != nullptr || work.wide) {
    windows::roll_queues(work, by, rows);
  } else {
    work.y[0] = of_no_rows;  // no block holds the end of a window that ends before the column
    windows::roll_blocks(work, rows);
    return work.destination.mark_nans(0, 1);
  }
  mark_all_nans(work);
}

/// How many of the column's integers the statistic adds up, if it needs them exactly. Rounding
/// keeps their order, so an extreme does not.
std::uint64_t exact_terms(rolling_statistic statistic, const column& x, const window& shape) {
  if (x.type().kind == 'f') return 0;
  if (statistic == rolling_statistic::var || statistic == rolling_statistic::std) return 1;
  if (statistic != rolling_statistic::sum && statistic != rolling_statistic::mean) return 0;
  const std::uint64_t rows = static_cast<std::uint64_t>(shape.length) + 1;
  return shape.times != nullptr ? x.size() : std::min<std::uint64_t>(x.size(), rows);
}

}  // namespace

void rolling(rolling_statistic statistic, const column& x, grouping* by, const window& shape,
             const result& y, threads limit) {
  if (x.size() == 0) return;
  const simd::ieee_scope scope;
  windows::job work{.statistic = statistic,
                    .x = x,
                    .most_terms = exact_terms(statistic, x, shape),
                    .wide = false,
                    .min_periods = static_cast<double>(shape.min_periods),
                    .ddof = static_cast<double>(shape.ddof),
                    .destination = y,
                    .y = y.values.as<double>(),
                    .limit = limit};
  const auto roll = [&] {
    if (shape.times == nullptr) return roll_by_rows(work, by, shape);
    windows::roll_queues(work, by, time_bounds(shape));
    mark_all_nans(work);
  };
  try {
    roll();
  } catch (const windows::outgrown&) {  // rare, and a pass to look first would cost a third
    work.wide = true;
    roll();
  }
}

}  // namespace upsweep::tables
