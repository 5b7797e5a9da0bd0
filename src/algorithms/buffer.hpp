// Scratch memory for one call.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <new>

#include <upsweep/detail/simd/prefetch.hpp>

namespace upsweep::detail {

/// Uninitialised memory. Huge pages save most of the cost of touching it, and of scattering in it.
class scratch_buffer {
 public:
  static constexpr std::size_t huge_page = std::size_t{2} << 20;

  explicit scratch_buffer(std::size_t bytes)
      : size_(bytes),
        alignment_{bytes >= huge_page ? huge_page : simd::cache_line},
        data_(static_cast<std::byte*>(::operator new(bytes, alignment_))) {
#ifdef MADV_HUGEPAGE
    if (bytes >= huge_page) madvise(data_, bytes / huge_page * huge_page, MADV_HUGEPAGE);
#endif
  }
  scratch_buffer(const scratch_buffer&) = delete;
  scratch_buffer& operator=(const scratch_buffer&) = delete;
  ~scratch_buffer() { ::operator delete(data_, alignment_); }

  [[nodiscard]] std::byte* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }

  /// Lets the system take the first `bytes` back, should it run short before they are next written.
  void offer([[maybe_unused]] std::size_t bytes) const {
#ifdef MADV_FREE
    madvise(data_, bytes / huge_page * huge_page, MADV_FREE);
#endif
  }

 private:
  std::size_t size_;
  std::align_val_t alignment_;
  std::byte* data_;
};

}  // namespace upsweep::detail
