// The allocator of arrays that are visited at random, which huge pages make faster.
#pragma once

#include <cstddef>
#include <new>

#include <upsweep/detail/simd/memory.hpp>

namespace upsweep::detail {

template <class T>
struct page_allocator {
  using value_type = T;

  page_allocator() = default;
  template <class U>
  page_allocator(const page_allocator<U>&) {}

  T* allocate(std::size_t n) { return static_cast<T*>(simd::allocate(n * sizeof(T), alignof(T))); }
  void deallocate(T* values, std::size_t n) { simd::deallocate(values, n * sizeof(T), alignof(T)); }

  // No zeroing, so that the threads that fill the pages are the first to touch them.
  template <class U>
  void construct(U* value) {
    ::new (static_cast<void*>(value)) U;
  }

  friend bool operator==(const page_allocator&, const page_allocator&) = default;
};

}  // namespace upsweep::detail
