// An undo log for an output array: each block is saved just before it is overwritten.
//
// The processor reads a line that it is about to write anyway, so a saved element crosses the bus
// only once more. Memory that is new from the system would cost several times that, so it is
// reused.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <exception>
#include <memory>
#include <span>

#include <upsweep/detail/parallel/function_ref.hpp>
#include <upsweep/detail/simd/copy.hpp>
#include <upsweep/detail/simd/memory.hpp>
#include <upsweep/detail/simd/prefetch.hpp>

namespace upsweep::detail {

/// The last large backup's memory, while no call is using it.
inline std::atomic<simd::scratch_buffer*> idle_backup = nullptr;

template <class T>
class backup {
 public:
  explicit backup(std::span<T> y)
      : y_(y), memory_(large() ? idle_backup.exchange(nullptr) : nullptr) {
    if (!memory_ || memory_->size() < y.size_bytes()) {
      memory_ = std::make_unique<simd::scratch_buffer>(y.size_bytes());
    }
  }
  backup(const backup&) = delete;
  ~backup() {
    if (!large()) return;
    memory_->offer(y_.size_bytes());
    memory_.reset(idle_backup.exchange(memory_.release()));
  }

  /// Saves y[first, last) in blocks, calling `write(from, to)` after each. Any number of threads
  /// may do so at once, on different elements. Once a `write` has thrown, blocks are only saved.
  void overwrite(std::size_t first, std::size_t last,
                 function_ref<void(std::size_t, std::size_t)> write) {
    if (large()) touch(first, last);
    const std::size_t block = large() ? large_block : small_block;
    while (first < last) {
      const std::size_t end = std::min(last, (first | (block - 1)) + 1);
      save(first, end);
      try {
        if (!failed_) write(first, end);
      } catch (...) {
        if (!failed_.exchange(true)) failure_ = std::current_exception();
      }
      first = end;
    }
    if (large()) simd::finish_streaming();
  }

  /// If a `write` threw, puts y back and throws the same. All of y must have been through
  /// overwrite().
  void undo_if_failed() const {
    if (!failed_) return;
    std::copy_n(saved(), y_.size(), y_.begin());
    std::rethrow_exception(failure_);
  }

 private:
  // From memory, a block is short, so that saving overlaps the work between saves: eight times as
  // long took 5% more time. In cache, it need only repay the calls.
  static constexpr std::size_t large_block = 8 * simd::cache_line / sizeof(T);
  static constexpr std::size_t small_block = 16 * large_block;

  [[nodiscard]] bool large() const { return y_.size_bytes() >= simd::huge_page; }
  [[nodiscard]] T* saved() const { return reinterpret_cast<T*>(memory_->data()); }

  /// Writes to each huge page, changing nothing. Linux may split a new one that is read first.
  void touch(std::size_t first, std::size_t last) const {
    constexpr std::size_t page = simd::huge_page / sizeof(T);
    for (; first < last + page; first += page) {
      unsigned char zero = 0;
      std::atomic_ref(reinterpret_cast<unsigned char&>(y_[std::min(first, last - 1)]))
          .compare_exchange_strong(zero, 0, std::memory_order_relaxed);
    }
  }

  void save(std::size_t first, std::size_t last) const {
    for (std::size_t i = first; i < last; i += simd::cache_line / sizeof(T)) {
      simd::prefetch_ahead(&y_[i]);
    }
    simd::copy_lines(saved() + first, &y_[first], (last - first) * sizeof(T), large());
  }

  std::span<T> y_;
  std::unique_ptr<simd::scratch_buffer> memory_;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
};

}  // namespace upsweep::detail
