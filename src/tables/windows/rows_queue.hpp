// One group's window of a fixed number of rows, a row at a time.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <upsweep/detail/simd/prefetch.hpp>

#include "tables/windows/job.hpp"

namespace upsweep::tables::windows {

/// A queue of two stacks, which is the order of sliding_reduce: the current block's values and
/// their prefix, and the suffixes of the block before. It grows with the group, up to the width.
template <class Op>
class rows_queue {
  using element = typename Op::element;
  using partial = typename Op::partial;

 public:
  /// What all groups share.
  struct context {
    Op op;
    by_rows shape;
    double* y;
  };

  [[gnu::always_inline]] void prefetch() const {
    simd::prefetch_ahead(values_.data() + values_.size(), 0);
    simd::prefetch_ahead(suffixes_.data(), values_.size() * sizeof(partial));
  }

  [[gnu::always_inline]] void take(const context& all, std::size_t row, element x) {
    if (all.shape.ahead < 0) all.y[row] = statistic(all);
    push(all, x);
    if (all.shape.ahead == 0) all.y[row] = statistic(all);
    if (all.shape.ahead <= 0) return;
    // Rows whose windows are not yet complete wait in a list. Its links are in their results.
    if (waiting_ == 0) {
      first_waiting_ = row;
    } else {
      all.y[last_waiting_] = std::bit_cast<double>(row);
    }
    last_waiting_ = row;
    if (++waiting_ > all.shape.ahead) answer(all);
  }

  /// After the group's last row. `missing` is an element that is missing.
  void finish(const context& all, element missing) {
    // Otherwise every window holds the whole group.
    const bool slides =
        !suffixes_.empty() || static_cast<std::ptrdiff_t>(values_.size()) > waiting_;
    while (waiting_ > 0) {
      if (slides) push(all, missing);
      answer(all);
    }
  }

 private:
  [[gnu::always_inline]] void push(const context& all, element x) {
    if (values_.size() == std::min(values_.capacity(), all.shape.width)) make_room(all);
    values_.push_back(x);
    prefix_ = all.op.extend(prefix_, x);
  }

  [[nodiscard, gnu::always_inline]] double statistic(const context& all) const {
    return all.op.finish(suffixes_.empty() ? Op::empty() : suffixes_[values_.size() - 1], prefix_);
  }

  [[gnu::always_inline]] void answer(const context& all) {
    double& result = all.y[first_waiting_];
    if (--waiting_ > 0) first_waiting_ = std::bit_cast<std::size_t>(result);
    result = statistic(all);
  }

  /// Grows within the first block, and after that starts the next.
  [[gnu::noinline]] void make_room(const context& all) {
    const std::size_t width = all.shape.width;
    if (values_.size() < width) {
      return values_.reserve(std::min(width, std::max(first_room, 2 * values_.size())));
    }
    suffixes_.resize(width);
    partial suffix = Op::empty();
    for (std::size_t k = width - 1; k > 0; --k) {
      suffixes_[k] = suffix;
      suffix = all.op.extend(suffix, values_[k]);
    }
    suffixes_[0] = suffix;
    values_.clear();
    prefix_ = Op::empty();
  }

  // About the size of the queue itself.
  static constexpr std::size_t first_room = 16;

  std::vector<element> values_;
  std::vector<partial> suffixes_;  // number k is of all that follows value k
  partial prefix_ = Op::empty();
  std::ptrdiff_t waiting_ = 0;
  std::size_t first_waiting_ = 0, last_waiting_ = 0;
};

}  // namespace upsweep::tables::windows
