// How a thread's finished tiles reach the output.
#pragma once

#include <upsweep/detail/simd/copy.hpp>
#include <upsweep/detail/simd/prefetch.hpp>

#include "algorithms/recurrences/rows.hpp"

namespace upsweep::detail::recurrence {

/// If it `streams`, a tile waits in a buffer, and the kernels write it out as they compute.
template <class T>
class tile_writer {
 public:
  /// Borrows a buffer of a tile, and the `other` if it streams.
  tile_writer(const sink<T>& out, bool streams, traffic<T>& pending, T* one, T* other)
      : out_(out), streams_(streams), pending_(pending), free_(one), leaving_(other) {}
  tile_writer(const tile_writer&) = delete;
  ~tile_writer() {
    if (!streams_) return;
    finish_writes();
    simd::finish_streaming();
  }

  /// Calls `fill(to)` for the whole tile at `first`, and writes those of its first `count` values
  /// that lie beyond the head.
  template <class Fill>
  void put(std::size_t first, std::size_t count, const Fill& fill) {
    const std::size_t skipped = first == 0 ? rule::head_size : 0;
    if (count <= skipped) return;
    const bool whole = count - skipped == tile_size;
    if (!streams_ && whole && out_.packed() != nullptr) return fill(out_.packed() + first);
    if (!streams_ || !whole) {
      fill(free_);
      return out_.write(first + skipped, count - skipped, free_ + skipped);
    }
    const bool forwards = out_.array.step > 0;
    T* const lowest = static_cast<T*>(out_.array.address(forwards ? first : first + count - 1));
    simd::prefetch_ahead(lowest, 0);  // lines shared with other tiles are written the usual way
    simd::prefetch_ahead(lowest + count - 1, 0);
    fill(free_);
    finish_writes();
    if (forwards) {
      std::swap(free_, leaving_);
    } else {
      any_array(free_ + count - 1, -1).load(0, count, leaving_);
    }
    start_streaming(leaving_, lowest);
  }

 private:
  /// Writes whatever lines the kernels have left.
  void finish_writes() {
    const std::size_t lines = std::exchange(pending_.lines, 0);
    if (lines > 0) simd::copy_lines(pending_.to, pending_.from, lines * simd::cache_line, true);
  }

  void start_streaming(const T* from, T* to) {
    constexpr std::size_t line = simd::cache_line / sizeof(T);
    const std::size_t head = simd::elements_to_line(to);
    pending_.from = from + head;
    pending_.to = to + head;
    pending_.lines = (tile_size - head) / line;
    const std::size_t tail = head + pending_.lines * line;
    std::copy(from, from + head, to);
    std::copy(from + tail, from + tile_size, to + tail);
  }

  const sink<T>& out_;
  bool streams_;
  traffic<T>& pending_;
  T* free_;
  T* leaving_;
};

}  // namespace upsweep::detail::recurrence
