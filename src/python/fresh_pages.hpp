// Has the system provide a new result's pages a little before a kernel writes them.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include <upsweep/detail/simd/memory.hpp>

namespace upsweep::python {

/// Any thread may take the next huge page, so that no two wait for one to be cleared.
class fresh_pages {
 public:
  fresh_pages(std::span<std::byte> memory, bool reverse)
      : memory_(memory),
        reverse_(reverse),
        skew_(reinterpret_cast<std::uintptr_t>(memory.data()) % unit),
        count_((skew_ + memory.size() + unit - 1) / unit) {}

  /// Gets the next, and says so, if it is among the `lead` that follow the first `done` bytes.
  bool get_next(std::size_t done, std::size_t lead) {
    std::size_t k = taken_;
    do {
      if (k >= std::min(count_, done / unit + lead)) return false;
    } while (!taken_.compare_exchange_weak(k, k + 1));
    // Those at the two ends are shared with other memory, so they are left to the kernel.
    const std::size_t start = (reverse_ ? count_ - 1 - k : k) * unit;
    if (start >= skew_ && start + unit <= skew_ + memory_.size()) populate(&memory_[start - skew_]);
    return true;
  }

 private:
  static constexpr std::size_t unit = simd::huge_page;

  static void populate([[maybe_unused]] std::byte* page) {
#ifdef MADV_POPULATE_WRITE  // a hint, which changes no byte: failing is fine
    madvise(page, unit, MADV_POPULATE_WRITE);
#endif
  }

  std::span<std::byte> memory_;
  bool reverse_;
  std::size_t skew_;
  std::size_t count_;
  std::atomic<std::size_t> taken_ = 0;
};

}  // namespace upsweep::python
