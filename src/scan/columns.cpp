// Scans down neighbouring columns, a row at a time, with a column in each vector lane.
#include "simd/targets.hpp"

#include <algorithm>
#include <vector>

#include <upsweep/detail/parallel/interrupt.hpp>
#include <upsweep/detail/scan/axis_kernels.hpp>
#include <upsweep/detail/simd/copy.hpp>

#include "simd/each_target.hpp"

#include "simd/rows-inl.hpp"

#if HWY_ONCE
namespace upsweep::detail {
namespace {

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
void scan_panel(const slice_set& slices, const panel& part, const std::optional<T>& init,
                const source<T>& in, const sink<T>& out, bool exclusive) {
  using namespace simd;
  const auto combine_rows = UPSWEEP_DISPATCH(row_kernel<T(Op)>::run);
  const std::size_t bytes = slices.count * slices.length * sizeof(T);
  const bool bypass_cache = !out.in_place && bypasses_cache(bytes, part.width * sizeof(T));

  // In a large output, each panel's edges move on to the start of a cache line, so that only the
  // outer two of a sheet write part of one.
  const std::size_t column = part.slice % slices.width;
  const bool aligns = out.packed() != nullptr && bypasses_cache(bytes, slices.width * sizeof(T));
  const std::size_t shift = aligns ? simd::elements_to_line(out.packed() + part.start.out) : 0;
  const std::size_t left = column == 0 ? 0 : shift;
  const std::size_t right = std::min(part.width + shift, slices.width - column);
  if (left >= right) return;
  const std::size_t width = right - left;

  column_state<T> state(width, shift - left, init);
  T* current = state.row(state.spare);
  T* previous = state.row(state.spare + 1);
  if (exclusive) std::fill_n(previous, width, init.value_or(operator_traits<Op, T>::identity()));
  const auto rows_ahead =
      static_cast<std::ptrdiff_t>(simd::prefetch_distance / (width * sizeof(T)) + 1);
  const std::ptrdiff_t ahead =
      in.packed() != nullptr ? rows_ahead * slices.step.in[0] * std::ptrdiff_t{sizeof(T)} : 0;
  const bool direct = out.packed() != nullptr && !exclusive;

  distances at = part.start.after(left, slices.across);
  for (std::size_t index = 0; index < slices.length; ++index, at = at.after(1, slices.step)) {
    if (in.packed() == nullptr) in.copy(at.in[0], width, current);
    if (direct && bypass_cache) {  // a part of a line cannot bypass the cache, so will be read
      for (const std::size_t end : {std::size_t{0}, width}) {
        const T* edge = out.packed() + at.out + end;
        if (simd::elements_to_line(edge) == 0) continue;
        simd::prefetch_ahead(edge, slices.step.out * std::ptrdiff_t{sizeof(T)});
      }
    }
    combine_rows(exact_on<Op, T> ? state.exact_step(index) : state.sum_step(index),
                 in.packed() != nullptr ? in.packed() + at.in[0] : current,
                 direct ? out.packed() + at.out : current, width, ahead, direct && bypass_cache);
    if (order::ends(order::tile_size, index)) {
      if constexpr (!exact_on<Op, T>) state.end_sum_tile(index);
      parallel::interruption_point();
    }
    if (!direct) out.write(at.out, width, exclusive ? previous : current, bypass_cache);
    std::swap(current, previous);
  }
  if (bypass_cache) simd::finish_streaming();
}

}  // namespace

template <class Op, class T>
void scan_columns(const slice_set& slices, const panel& part, const std::optional<T>& init,
                  const source<T>& in, const sink<T>& out, bool exclusive) {
  if constexpr (has_row_kernel<Op, T>) scan_panel<Op>(slices, part, init, in, out, exclusive);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define UPSWEEP_INSTANTIATE(Op, T)                                                        \
  template void scan_columns<Op>(const slice_set&, const panel&, const std::optional<T>&, \
                                 const source<T>&, const sink<T>&, bool);
// NOLINTEND(bugprone-macro-parentheses)
UPSWEEP_KERNELS(UPSWEEP_INSTANTIATE)

}  // namespace upsweep::detail
#endif
