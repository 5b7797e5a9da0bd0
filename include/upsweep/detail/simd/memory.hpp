// Uninitialised memory, on huge pages if it fills one. They save most of the cost of first touching
// it, and the TLB misses of random access to it.
#pragma once

#include <cstddef>

namespace upsweep::simd {

inline constexpr std::size_t huge_page = std::size_t{2} << 20;

/// A hint for memory that has not been touched yet. It covers the huge pages that lie within.
void prefer_huge_pages(void* memory, std::size_t bytes);

/// Aligned to two cache lines at least: the pair that processors fetch together.
void* allocate(std::size_t bytes, std::size_t alignment = 1);
void deallocate(void* memory, std::size_t bytes, std::size_t alignment = 1) noexcept;

/// Owns what allocate() gave.
class scratch_buffer {
 public:
  explicit scratch_buffer(std::size_t bytes) : size_(bytes), data_(allocate(bytes)) {}
  scratch_buffer(const scratch_buffer&) = delete;
  scratch_buffer& operator=(const scratch_buffer&) = delete;
  ~scratch_buffer() { deallocate(data_, size_); }

  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(data_); }
  [[nodiscard]] std::size_t size() const { return size_; }

  /// Lets the system take the first `bytes` back, should it run short before they are next written.
  void offer(std::size_t bytes) const;

 private:
  std::size_t size_;
  void* data_;
};

}  // namespace upsweep::simd
