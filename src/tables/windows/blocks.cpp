// Windows of a fixed number of rows in one group: shares them among threads and vector lanes.
#include "simd/targets.hpp"

#include <algorithm>

#include <upsweep/detail/parallel/team.hpp>
#include <upsweep/detail/simd/ieee_scope.hpp>
#include <upsweep/detail/windows/planner.hpp>

#include "simd/each_target.hpp"
#include "tables/windows/lane_rows-inl.hpp"
#include "tables/windows/statistics-inl.hpp"

#include "tables/windows/broad-inl.hpp"
#include "tables/windows/narrow-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::tables::windows::HWY_NAMESPACE {

void roll_run(const job& work, by_rows shape, std::ptrdiff_t unit, std::ptrdiff_t first,
              std::ptrdiff_t last) {
  const simd::ieee_scope scope;
  if (shape.width <= piece_rows) {
    with_operator<vector>(work, narrow_windows{work, shape, first, last});
  } else {
    with_operator<vector>(work, broad_windows{work, shape, unit, first, last});
  }
}

}  // namespace upsweep::tables::windows::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::tables::windows {

// A run begins by reading the window before it, which is this small a part of it if threads allow.
constexpr std::size_t windows_in_run = 8;

void roll_blocks(const job& work, by_rows shape) {
  // Windows that look ahead end beyond the column.
  const std::size_t ends = work.x.size() + std::max<std::ptrdiff_t>(shape.ahead, 0);
  // A block, or the piece that divides the window with little left over.
  const std::size_t unit = shape.width / ((shape.width - 1) / piece_rows + 1);
  // Runs are whole vectors of units, so only the last one's lanes reach beyond it.
  const std::size_t stride = most_lanes * unit;
  std::size_t strides = detail::blocks_in_run(work.limit, ends, stride);
  if (const std::size_t wanted = windows_in_run * shape.width; wanted > strides * stride) {
    const auto team = static_cast<std::size_t>(work.limit.count());
    const std::size_t runs = std::max<std::size_t>(ends / wanted / team, 1) * team;
    strides = std::max(strides, ends / runs / stride + 1);
  }
  const auto roll = [&](std::size_t first, std::size_t last) {
    UPSWEEP_DISPATCH(roll_run)
    (work, shape, static_cast<std::ptrdiff_t>(unit), static_cast<std::ptrdiff_t>(first),
     static_cast<std::ptrdiff_t>(last));
  };
  parallel::for_ranges(work.limit, (ends - 1) / unit + 1, most_lanes * strides, roll);
}

}  // namespace upsweep::tables::windows
#endif
