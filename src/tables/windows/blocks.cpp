// Windows of a fixed number of rows, by van Herk's and Gil and Werman's two scans. The column is
// cut into blocks of the window's width. Each vector lane walks along blocks of its own, so the
// order is that of sliding_reduce whatever the number of lanes.
#include "simd/targets.hpp"

#include <algorithm>
#include <cstring>

#include <upsweep/detail/parallel/interrupt.hpp>
#include <upsweep/detail/parallel/team.hpp>
#include <upsweep/detail/simd/ieee_scope.hpp>
#include <upsweep/detail/simd/memory.hpp>
#include <upsweep/detail/simd/prefetch.hpp>
#include <upsweep/detail/windows/planner.hpp>

#include "simd/each_target.hpp"
#include "tables/windows/lane_rows-inl.hpp"
#include "tables/windows/statistics-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::tables::windows::HWY_NAMESPACE {

/// Scans `blocks` blocks in each lane.
template <class Op>
class block_scans {
  using partial = typename Op::partial;

 public:
  block_scans(const job& work, by_rows shape, std::size_t first_block, std::size_t blocks)
      : op_(work),
        width_(static_cast<std::ptrdiff_t>(shape.width)),
        length_(static_cast<std::ptrdiff_t>(blocks) * width_),
        piece_(std::min(length_, piece_rows)),
        rows_(work, static_cast<std::ptrdiff_t>(first_block) * width_, length_, shape.ahead),
        memory_(2 * piece_ * sizeof(vector) +
                (std::min(width_, piece_) + width_ / piece_ + 1) * sizeof(partial)),
        values_(reinterpret_cast<vector*>(memory_.data())),
        suffixes_(reinterpret_cast<partial*>(values_ + 2 * piece_)) {}

  void run() { width_ <= piece_ ? narrow_blocks() : wide_blocks(); }

 private:
  /// As many blocks at a time as fit a piece. The outputs of each replace the block before it.
  void narrow_blocks() {
    const std::ptrdiff_t step = piece_ / width_ * width_;
    rows_.load(-width_, width_, values_);
    for (std::ptrdiff_t at = 0; at < length_; at += step) {
      const std::ptrdiff_t count = std::min(step, length_ - at);
      rows_.load(at, count, values_ + width_);
      for (vector* before = values_; before != values_ + count; before += width_) {
        scan_backwards(Op::empty(), before, width_);
        scan_forwards(Op::empty(), before + width_, width_, before);
      }
      rows_.store(at, count, values_);
      std::memcpy(static_cast<void*>(values_), values_ + count, width_ * sizeof(vector));
    }
  }

  /// A block's suffixes would not fit the cache. A first pass keeps the one after each piece, from
  /// which the piece's own are computed again when they are due.
  void wide_blocks() {
    partial* const after = suffixes_ + piece_;
    const std::ptrdiff_t last = (width_ - 1) / piece_;
    const auto size_of = [&](std::ptrdiff_t k) { return std::min(piece_, width_ - k * piece_); };
    for (std::ptrdiff_t block = 0; block < length_; block += width_) {
      after[last] = Op::empty();
      for (std::ptrdiff_t k = last; k > 0; --k) {
        parallel::interruption_point();
        rows_.load(block - width_ + k * piece_, size_of(k), values_);
        after[k - 1] = fold_backwards(after[k], values_, size_of(k));
      }
      partial prefix = Op::empty();
      for (std::ptrdiff_t k = 0; k <= last; ++k) {
        parallel::interruption_point();
        const std::ptrdiff_t at = block + k * piece_, count = size_of(k);
        rows_.load(at - width_, count, values_);
        scan_backwards(after[k], values_, count);
        rows_.load(at, count, values_);
        prefix = scan_forwards(prefix, values_, count, values_);
        rows_.store(at, count, values_);
      }
    }
  }

  HWY_INLINE partial fold_backwards(partial suffix, const vector* x, std::ptrdiff_t n) const {
    const Op op = op_;
    while (n-- > 0) suffix = op.extend(suffix, x[n]);
    return suffix;
  }

  /// Suffix k is of all that follows x[k].
  HWY_INLINE void scan_backwards(partial suffix, const vector* x, std::ptrdiff_t n) const {
    const Op op = op_;
    partial* const suffixes = suffixes_;
    while (--n > 0) {
      suffixes[n] = suffix;
      suffix = op.extend(suffix, x[n]);
    }
    suffixes[0] = suffix;
  }

  HWY_INLINE partial scan_forwards(partial prefix, const vector* x, std::ptrdiff_t n,
                                   vector* y) const {
    const Op op = op_;
    const partial* const suffixes = suffixes_;
    for (std::ptrdiff_t k = 0; k < n; ++k) {
      prefix = op.extend(prefix, x[k]);
      y[k] = op.finish(suffixes[k], prefix);
    }
    return prefix;
  }

  Op op_;
  std::ptrdiff_t width_, length_, piece_;
  lane_rows rows_;
  simd::scratch_buffer memory_;
  vector* values_;
  partial* suffixes_;
};

struct block_run {
  const job& work;
  by_rows shape;
  std::size_t first_block, blocks;

  template <class Op>
  void run() const {
    block_scans<Op>(work, shape, first_block, (blocks - 1) / lane_count + 1).run();
  }
};

void roll_run(const job& work, by_rows shape, std::size_t first_block, std::size_t blocks) {
  const simd::ieee_scope scope;
  with_operator<vector, false>(work, block_run{work, shape, first_block, blocks});
}

}  // namespace upsweep::tables::windows::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::tables::windows {

void roll_blocks(const job& work, by_rows shape) {
  // A block holds the last rows of windows, which go on beyond the column if they look ahead.
  const std::size_t ends =
      work.x.size() + static_cast<std::size_t>(std::max<std::ptrdiff_t>(shape.ahead, 0));
  const std::size_t blocks = (ends - 1) / shape.width + 1;
  // Whole vectors of blocks, so that only the last run's lanes reach beyond it.
  constexpr std::size_t most_lanes = 4;
  const std::size_t grain =
      most_lanes * detail::blocks_in_run(work.limit, ends, most_lanes * shape.width);
  parallel::for_ranges(work.limit, blocks, grain, [&](std::size_t first, std::size_t last) {
    UPSWEEP_DISPATCH(roll_run)(work, shape, first, last - first);
  });
}

}  // namespace upsweep::tables::windows
#endif
