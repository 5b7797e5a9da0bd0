// Deals the rows out to a queue for each group. The operators run on single doubles here, so this
// file is compiled for the baseline instruction set only.
#include "simd/targets.hpp"

#include <algorithm>
#include <memory>
#include <vector>

#include <hwy/highway.h>

#include <upsweep/detail/parallel/interrupt.hpp>
#include <upsweep/detail/parallel/team.hpp>
#include <upsweep/detail/simd/ieee_scope.hpp>

#include "tables/windows/clock.hpp"
#include "tables/windows/rows_queue.hpp"
#include "tables/windows/statistics-inl.hpp"
#include "tables/windows/time_queue.hpp"

namespace upsweep::tables::windows {
namespace {

using namespace HWY_NAMESPACE;

constexpr std::size_t strip_rows = 1024;  // whose codes, times and values stay in the level 1 cache

// A group's state is fetched twice this many rows before its turn, and what that points to once.
constexpr std::size_t prefetch_rows = 8;

// Fewer groups than this stay in the level 1 cache.
constexpr std::size_t cached_groups = 128;

/// Calls `consume` on batches of at most a strip. Without `by`, rows [first, last) are group 1.
void for_each_strip(const job& work, grouping* by, std::size_t first, std::size_t last,
                    detail::function_ref<void(const batch&)> consume) {
  const auto in_strips = [&](const batch& rows) {
    const simd::ieee_scope scope;
    for (std::size_t at = 0; at < rows.size; at += strip_rows) {
      consume({rows.first + at, std::min(strip_rows, rows.size - at), rows.codes + at,
               rows.code_count});
    }
  };
  if (by != nullptr) return by->for_each_batch(false, work.limit, in_strips);
  const std::vector<std::uint32_t> ones(std::min(batch_rows, last - first), 1);
  for (; first < last; first += batch_rows) {
    parallel::interruption_point();
    in_strips({first, std::min(batch_rows, last - first), ones.data(), 2});
  }
}

/// Calls `take(group, i)` for each row i of the batch that has a group.
template <class Group, class Take>
HWY_INLINE void deal(const batch& rows, Group* groups, double* y, const Take& take) {
  const std::uint32_t* const codes = rows.codes;
  const std::size_t n = rows.size, fetched = rows.code_count > cached_groups ? n : 0;
  for (std::size_t i = 0; i < n; ++i) {
    if (i + 2 * prefetch_rows < fetched) {
      simd::prefetch_ahead(groups + codes[i + 2 * prefetch_rows], 0);
      simd::prefetch_ahead(groups + codes[i + 2 * prefetch_rows], simd::cache_line);
      groups[codes[i + prefetch_rows]].prefetch();
    }
    if (codes[i] == no_group) {
      y[rows.first + i] = not_a_number;
    } else {
      take(groups[codes[i]], i);
    }
  }
}

struct rows_kernel {
  const job& work;
  grouping* by;
  by_rows shape;

  template <class Op>
  void run() const {
    using element = typename Op::element;
    using queue = rows_queue<Op>;
    const typename queue::context all{Op(work), shape, work.y};
    const auto buffer = std::make_unique_for_overwrite<element[]>(strip_rows);
    std::vector<queue> groups;
    for_each_strip(work, by, 0, work.x.size(), [&](const batch& rows) {
      groups.resize(rows.code_count);
      const element* const x = work.read(rows.first, rows.size, buffer.get());
      deal(rows, groups.data(), work.y,
           [&](queue& group, std::size_t i) { group.take(all, rows.first + i, x[i]); });
    });
    const simd::ieee_scope scope;
    for (queue& group : groups) group.finish(all, lanes<element>::missing);
  }
};

struct time_kernel {
  const job& work;
  grouping* by;
  const by_time& shape;
  time_run part;
  group_clock clock;

  template <class Op>
  void run() const {
    using element = typename Op::element;
    struct queue : time_queue<Op> {
      group_clock clock;
    };
    const typename queue::context all{Op(work), shape, work.y, part.first, part.last};
    const auto buffer = std::make_unique_for_overwrite<element[]>(strip_rows);
    const auto times = std::make_unique_for_overwrite<std::uint64_t[]>(strip_rows);
    std::vector<queue> groups(2);
    groups[1].clock = clock;
    for_each_strip(work, by, part.from, part.to, [&](const batch& rows) {
      groups.resize(std::max(groups.size(), rows.code_count));
      read_times(shape.times, rows.first, rows.size, times.get(), rows.codes);
      const element* const x = work.read(rows.first, rows.size, buffer.get());
      deal(rows, groups.data(), work.y, [&](queue& group, std::size_t i) {
        const std::size_t row = rows.first + i;
        group.take(all, row, group.clock.elapsed(times[i], row), x[i]);
      });
    });
    const simd::ieee_scope scope;
    for (queue& group : groups) group.finish(all);
  }
};

}  // namespace

void roll_queues(const job& work, grouping* by, by_rows shape) {
  with_operator<double>(work, rows_kernel{work, by, shape});
}

void roll_queues(const job& work, grouping* by, const by_time& shape) {
  const std::size_t n = work.x.size();
  const std::vector<time_run> runs =
      by != nullptr ? std::vector<time_run>{{0, n, 0, n}} : time_runs(shape);
  const group_clock clock = by != nullptr ? group_clock() : group_clock::of(shape.times);
  parallel::for_ranges(work.limit, runs.size(), 1, [&](std::size_t k, std::size_t) {
    with_operator<double>(work, time_kernel{work, by, shape, runs[k], clock});
  });
}

}  // namespace upsweep::tables::windows
