// One group's window of a duration, a row at a time.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>

#include <upsweep/detail/simd/prefetch.hpp>

#include "tables/windows/job.hpp"

namespace upsweep::tables::windows {

/// A queue of two stacks in one ring. The group's rows are numbered as they come. Those from
/// `head_` to `pivot_` hold their suffixes up to the pivot, and later ones their values; `prefix_`
/// is of those from the pivot to `end_`. When the head reaches the pivot, that moves to the
/// window's end.
template <class Op>
class time_queue {
  using element = typename Op::element;
  using partial = typename Op::partial;

 public:
  /// What all groups share. Only the rows in [first, last) get results.
  struct context {
    Op op;
    by_time shape;
    double* y;
    std::size_t first, last;
  };

  [[gnu::always_inline]] void prefetch() const {
    simd::prefetch_ahead(ring_.get(), (head_ & mask_) * sizeof(entry));
    simd::prefetch_ahead(ring_.get(), (size_ & mask_) * sizeof(entry));
  }

  /// `time` is no less than any before it.
  [[gnu::always_inline]] void take(const context& all, std::size_t row, std::uint64_t time,
                                   element x) {
    if (size_ - head_ >= mask_) grow();
    const std::size_t newest = size_++;
    at(newest) = {time, row, {x}};
    if (all.shape.ends_at_row) return answer(all, newest, size_);
    if (all.shape.ahead == 0) {  // the window ends before the first row at this time
      if (newest > 0 && at(newest - 1).time != time) waiting_ = newest;
      return answer(all, newest, waiting_);
    }
    while (time - at(waiting_).time >= all.shape.ahead) answer(all, waiting_++, newest);
  }

  /// After the group's last row.
  void finish(const context& all) {
    while (all.shape.ahead > 0 && waiting_ < size_) answer(all, waiting_++, size_);
  }

 private:
  struct entry {
    std::uint64_t time;
    std::size_t row;
    union {
      element value;
      partial suffix;
    };
  };

  [[nodiscard]] entry& at(std::size_t number) const { return ring_[number & mask_]; }

  /// Writes the result of row `number`, whose window ends before `end`.
  [[gnu::always_inline]] void answer(const context& all, std::size_t number, std::size_t end) {
    const entry& own = at(number);
    if (own.row < all.first || own.row >= all.last) return;
    std::size_t head = head_;
    const auto has_left = [&]() -> std::size_t {
      return static_cast<std::size_t>(own.time - at(head).time >= all.shape.back) &
             static_cast<std::size_t>(head < number);
    };
    // With irregular times, a branch on each of these would often be mispredicted.
    head += has_left();
    head += has_left();
    while (has_left() != 0) ++head;
    head_ = head;
    if (head >= pivot_) move_pivot(all, end);
    for (; end_ < end; ++end_) prefix_ = all.op.extend(prefix_, at(end_).value);
    all.y[own.row] = all.op.finish(head < pivot_ ? at(head).suffix : Op::empty(), prefix_);
  }

  [[gnu::noinline]] void move_pivot(const context& all, std::size_t end) {
    partial suffix = Op::empty();
    for (std::size_t number = end; number > head_;) {
      entry& next = at(--number);
      next.suffix = suffix = all.op.extend(suffix, next.value);
    }
    pivot_ = end_ = end;
    prefix_ = Op::empty();
  }

  [[gnu::noinline]] void grow() {
    const std::size_t mask = std::max<std::size_t>(2 * mask_ + 1, 3);
    auto ring = std::make_unique_for_overwrite<entry[]>(mask + 1);
    for (std::size_t number = head_; number < size_; ++number) ring[number & mask] = at(number);
    ring_ = std::move(ring);
    mask_ = mask;
  }

  std::unique_ptr<entry[]> ring_;
  std::size_t mask_ = 0;
  std::size_t head_ = 0, pivot_ = 0, end_ = 0, size_ = 0;
  std::size_t waiting_ = 0;  // the first row that has no result, or the first at the latest time
  partial prefix_ = Op::empty();
};

}  // namespace upsweep::tables::windows
