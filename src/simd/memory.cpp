#include <upsweep/detail/simd/memory.hpp>

#include <sys/mman.h>

#include <algorithm>
#include <memory>
#include <new>

#include <upsweep/detail/simd/prefetch.hpp>

namespace upsweep::simd {
namespace {

std::align_val_t alignment_for(std::size_t bytes, std::size_t needed) {
  return std::align_val_t{std::max(needed, bytes >= huge_page ? huge_page : 2 * cache_line)};
}

}  // namespace

void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE  // failing is fine
  if (std::align(huge_page, huge_page, memory, bytes) != nullptr) {
    madvise(memory, bytes / huge_page * huge_page, MADV_HUGEPAGE);
  }
#endif
}

void* allocate(std::size_t bytes, std::size_t alignment) {
  void* memory = ::operator new(bytes, alignment_for(bytes, alignment));
  prefer_huge_pages(memory, bytes);
  return memory;
}

void deallocate(void* memory, std::size_t bytes, std::size_t alignment) noexcept {
  ::operator delete(memory, alignment_for(bytes, alignment));
}

void scratch_buffer::offer([[maybe_unused]] std::size_t bytes) const {
#ifdef MADV_FREE
  madvise(data_, bytes / huge_page * huge_page, MADV_FREE);
#endif
}

}  // namespace upsweep::simd
