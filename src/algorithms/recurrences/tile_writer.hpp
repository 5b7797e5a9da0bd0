// How a thread's finished tiles reach the output.
#pragma once

#include <hwy/aligned_allocator.h>
#include <hwy/cache_control.h>

#include <new>

#include <upsweep/simd/prefetch.hpp>

#include "algorithms/recurrences/arrays.hpp"
#include "algorithms/recurrences/kernels.hpp"

namespace upsweep::detail::recurrence {

/// Room for one tile, allocated on first use.
template <class T>
class tile_buffer {
 public:
  T* get() {
    if (!values_) values_ = hwy::AllocateAligned<T>(tile_size);
    if (!values_) throw std::bad_alloc();
    return values_.get();
  }

 private:
  hwy::AlignedFreeUniquePtr<T[]> values_;
};

/// If it `streams`, a tile waits in a buffer, and the kernels write it out among their errands.
template <class T>
class tile_writer {
 public:
  tile_writer(const output<T>& out, bool streams, errands<T>& pending)
      : out_(out), streams_(streams), pending_(pending) {}
  tile_writer(const tile_writer&) = delete;
  ~tile_writer() {
    if (!streams_) return;
    active_kernels<T>().finish_errands(pending_);
    hwy::FlushStream();
  }

  /// Calls `fill(to)` for a whole tile, of which `count` values go to the output from `first` on.
  template <class Fill>
  void put(std::size_t first, std::size_t count, const Fill& fill) {
    if (!streams_ && count == tile_size && out_.data != nullptr && out_.step == 1) {
      return fill(out_.data + first);
    }
    if (!streams_ || count < tile_size) {
      fill(free_.get());
      return write(out_, first, count, free_.get());
    }
    T* const lowest = element(out_.data, out_.step, out_.step > 0 ? first : first + count - 1);
    simd::prefetch_ahead(lowest, 0);  // lines shared with other tiles are written the usual way
    simd::prefetch_ahead(lowest + count - 1, 0);
    fill(free_.get());
    active_kernels<T>().finish_errands(pending_);
    if (out_.step > 0) {
      std::swap(free_, leaving_);
    } else {
      simd::load_converted(free_.get() + count - 1, leaving_.get(), count, true);
    }
    start_streaming(leaving_.get(), lowest);
  }

 private:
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

  const output<T>& out_;
  bool streams_;
  errands<T>& pending_;
  tile_buffer<T> free_;
  tile_buffer<T> leaving_;
};

}  // namespace upsweep::detail::recurrence
