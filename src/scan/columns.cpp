// Scans down neighbouring columns, a row at a time, with a column in each vector lane.
#include <hwy/cache_control.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include <upsweep/detail/parallel/interrupt.hpp>
#include <upsweep/detail/parallel/team.hpp>
#include <upsweep/detail/scan/compiled.hpp>
#include <upsweep/detail/scan/engine.hpp>
#include <upsweep/detail/simd/ieee_scope.hpp>
#include <upsweep/detail/simd/prefetch.hpp>
#include <upsweep/scan/axis.hpp>

#include "simd/lanes.hpp"
#include "simd/rows.hpp"

namespace upsweep::detail {
namespace {

// A panel's rows are long enough to stream, and its state stays in the level 2 cache. Half this
// width was 15% slower, and twice no faster.
constexpr std::size_t widest_panel_bytes = 8192;
constexpr std::size_t narrowest_panel_bytes = 256;
constexpr std::size_t bytes_per_thread = std::size_t{512} << 10;

/// The members of an order's tile and carry, each as a row with a value for every column.
template <class T>
class column_state {
 public:
  enum name : std::size_t {
    left_half,
    run = order::block_levels,
    carry_run,
    lo,
    hi,
    spare,
    names = spare + 2
  };

  /// Column `aligned` starts a cache line in every row.
  column_state(std::size_t width, std::size_t aligned, const std::optional<T>& init)
      : width_(width), has_init_(init), rows_((names + 1) * pitch(), -T(0)) {
    first_ = simd::elements_to_line(rows_.data() + aligned);
    if (init) std::fill_n(row(hi), width, *init);
  }

  T* row(std::size_t which) { return rows_.data() + first_ + which * pitch(); }

  simd::row_step<T> exact_step(std::size_t index) {
    simd::row_step<T> step;
    if (index > 0 || has_init_) step.combine_with(row(hi));
    step.keep_in(row(hi));
    return step;
  }

  /// As order::sum, less the terms that are still -0.0.
  simd::row_step<T> sum_step(std::size_t index) {
    simd::row_step<T> step;
    for (std::size_t level = 0; level < order::block_levels; ++level) {
      const std::size_t half = std::size_t{1} << level;
      if ((index & half) != 0) {
        step.combine_with(row(left_half + level));
      } else if (order::ends(half, index)) {
        step.keep_in(row(left_half + level));
      }
    }
    if (index % order::tile_size >= order::block_size) step.combine_with(row(run));
    if (order::ends(order::block_size, index)) step.keep_in(row(run));
    if (index % order::group_size >= order::tile_size) step.combine_with(row(carry_run));
    if (index >= order::group_size) step.combine_with(row(lo));
    if (index >= order::group_size || has_init_) step.combine_with(row(hi));
    return step;
  }

  void end_sum_tile(std::size_t index) {
    for (std::size_t i = 0; i < width_; ++i) {
      typename order::sum<T>::carry carry{row(hi)[i], row(lo)[i], row(carry_run)[i]};
      carry.output({}, row(run)[i], index);
      row(hi)[i] = carry.hi;
      row(lo)[i] = carry.lo;
      row(carry_run)[i] = carry.run;
    }
  }

 private:
  // More lines than needed, so that the rows fall in different cache sets.
  [[nodiscard]] std::size_t pitch() const {
    constexpr std::size_t line = simd::cache_line / sizeof(T);
    return (width_ / line + 2) * line;
  }

  std::size_t first_ = 0;
  std::size_t width_;
  bool has_init_;
  std::vector<T> rows_;
};

template <class Op, class T>
struct column_job {
  const lane_set& lanes;
  const std::optional<T>& init;
  const source<T>& in;
  const sink<T>& out;
  bool exclusive;
  bool bypass_cache;

  /// The first column from `at` whose output starts a cache line, where that matters.
  [[nodiscard]] std::size_t aligned_column(offset_pair at) const {
    return bypass_cache && out.data != nullptr ? simd::elements_to_line(out.data + at.out) : 0;
  }

  void scan_panel(offset_pair at, std::size_t width) const {
    column_state<T> state(width, aligned_column(at), init);
    T* current = state.row(state.spare);
    T* previous = state.row(state.spare + 1);
    if (exclusive) std::fill_n(previous, width, init.value_or(operator_traits<Op, T>::identity()));
    const auto rows_ahead =
        static_cast<std::ptrdiff_t>(simd::prefetch_distance / (width * sizeof(T)) + 1);
    const std::ptrdiff_t ahead =
        in.data != nullptr ? rows_ahead * lanes.step.in * std::ptrdiff_t{sizeof(T)} : 0;

    for (std::size_t index = 0; index < lanes.length; ++index) {
      if (in.data == nullptr) in.read(at.in, width, current);
      const bool direct = out.data != nullptr && !exclusive;
      if (direct && bypass_cache) {  // a part of a line cannot bypass the cache, so will be read
        for (const std::size_t end : {std::size_t{0}, width}) {
          const T* edge = out.data + at.out + end;
          if (simd::elements_to_line(edge) == 0) continue;
          simd::prefetch_ahead(edge, lanes.step.out * std::ptrdiff_t{sizeof(T)});
        }
      }
      simd::combine_rows<Op>(step_of(state, index), in.data != nullptr ? in.data + at.in : current,
                             direct ? out.data + at.out : current, width, ahead,
                             direct && bypass_cache);
      if (order::ends(order::tile_size, index)) {
        if constexpr (!exact_on<Op, T>) state.end_sum_tile(index);
        parallel::interruption_point();
      }
      if (!direct) out.write(at.out, width, exclusive ? previous : current, bypass_cache);
      std::swap(current, previous);
      at = {at.in + lanes.step.in, at.out + lanes.step.out};
    }
    if (bypass_cache) hwy::FlushStream();
  }

  static simd::row_step<T> step_of(column_state<T>& state, std::size_t index) {
    if constexpr (exact_on<Op, T>) {
      return state.exact_step(index);
    } else {
      return state.sum_step(index);
    }
  }
};

}  // namespace

template <class Op, class T>
void scan_columns(threads limit, const lane_set& lanes, const std::optional<T>& init,
                  const source<T>& in, const sink<T>& out, bool exclusive) {
  const std::size_t bytes = lanes.count * lanes.length * sizeof(T);
  const threads team = team_for(limit, bytes, bytes_per_thread);
  const std::size_t sheets = lanes.count / lanes.width;
  const std::size_t cuts = (team.count() + sheets - 1) / sheets;
  const std::size_t narrowest = narrowest_panel_bytes / sizeof(T);
  const std::size_t width =
      std::min((lanes.width / cuts / narrowest + 1) * narrowest, widest_panel_bytes / sizeof(T));
  const std::size_t panels = (lanes.width + width - 1) / width;
  const std::size_t row_bytes = std::min(width, lanes.width) * sizeof(T);
  const bool bypass_cache = !lanes.in_place && bypasses_cache(bytes, row_bytes);

  const column_job<Op, T> job{lanes, init, in, out, exclusive, bypass_cache};
  const std::size_t grain = chunk_bytes / (row_bytes * lanes.length) + 1;
  parallel::for_ranges(team, sheets * panels, grain, [&](std::size_t first, std::size_t last) {
    const simd::ieee_scope scope;
    for (std::size_t panel = first; panel < last; ++panel) {
      // Panels meet at the start of a cache line, so that only the outer two write part of one.
      const offset_pair sheet = lanes.start(panel / panels * lanes.width);
      const auto edge = [&](std::size_t k) {
        return static_cast<std::ptrdiff_t>(
            k == 0 ? 0 : std::min(lanes.width, k * width + job.aligned_column(sheet)));
      };
      const std::ptrdiff_t left = edge(panel % panels);
      const std::ptrdiff_t right = edge(panel % panels + 1);
      if (left < right) job.scan_panel({sheet.in + left, sheet.out + left}, right - left);
    }
  });
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define UPSWEEP_INSTANTIATE(Op, T)                                                  \
  template void scan_columns<Op>(threads, const lane_set&, const std::optional<T>&, \
                                 const source<T>&, const sink<T>&, bool);
// NOLINTEND(bugprone-macro-parentheses)
UPSWEEP_COLUMN_LANES(UPSWEEP_INSTANTIATE)
#undef UPSWEEP_INSTANTIATE

}  // namespace upsweep::detail
