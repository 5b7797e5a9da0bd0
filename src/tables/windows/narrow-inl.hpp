// Windows of at most a piece, by van Herk's and Gil and Werman's two scans. The column is cut into
// blocks of the window's width. Each vector lane walks along blocks of its own, so the order is
// that of sliding_reduce whatever the number of lanes. Included once for each instruction set,
// after lane_rows-inl.hpp.

#include <algorithm>
#include <cstddef>
#include <cstring>

#include <upsweep/detail/simd/memory.hpp>

#include "tables/windows/job.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::tables::windows::HWY_NAMESPACE {

/// The windows that end in blocks [first, last).
struct narrow_windows {
  const job& work;
  by_rows shape;
  std::ptrdiff_t first, last;

  template <class Op>
  void run() const {
    using partial = typename Op::partial;
    const auto width = static_cast<std::ptrdiff_t>(shape.width);
    const std::ptrdiff_t length = (last - first + lane_count - 1) / lane_count * width;
    const std::ptrdiff_t step = std::min(length, piece_rows / width * width);
    const lane_rows rows(work, first * width, length, shape.ahead);
    const simd::scratch_buffer memory((width + step) * sizeof(vector) + width * sizeof(partial));
    auto* const values = reinterpret_cast<vector*>(memory.data());
    auto* const suffixes = reinterpret_cast<partial*>(values + width + step);
    rows.load(-width, width, values);
    for (std::ptrdiff_t at = 0; at < length; at += step) {
      const std::ptrdiff_t count = std::min(step, length - at);
      rows.load(at, count, values + width);
      scan_blocks(Op(work), values, count, width, suffixes, rows.inputs(at + count),
                  rows.outputs(at));
      rows.store(at, count, values);
      std::memcpy(static_cast<void*>(values), values + count, width * sizeof(vector));
    }
  }

  /// `x` has one block and then n more values. The outputs of each block replace the one before.
  template <class Op, class Partial>
  static HWY_NOINLINE void scan_blocks(const Op op, vector* x, std::ptrdiff_t n,
                                       std::ptrdiff_t width, Partial* suffixes, const upcoming next,
                                       const upcoming y) {
    for (std::ptrdiff_t at = 0; at < n; at += width, x += width) {
      Partial suffix = Op::empty(), prefix = Op::empty();
      for (std::ptrdiff_t k = width - 1; k > 0; --k) {
        suffixes[k] = suffix;
        suffix = op.extend(suffix, x[k]);
      }
      suffixes[0] = suffix;
      for (std::ptrdiff_t k = 0; k < width; ++k) {
        next.prefetch(at + k);
        y.prefetch(at + k);
        prefix = op.extend(prefix, x[width + k]);
        x[k] = op.finish(suffixes[k], prefix);
      }
    }
  }
};

}  // namespace upsweep::tables::windows::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
