// The memory that trees keep their nodes in.
#pragma once

#include <concepts>
#include <cstddef>
#include <new>
#include <vector>

#include <upsweep/detail/simd/memory.hpp>

namespace upsweep::detail {

template <class T>
struct node_allocator {
  using value_type = T;

  node_allocator() = default;
  template <class U>
  node_allocator(const node_allocator<U>&) {}

  T* allocate(std::size_t n) { return static_cast<T*>(simd::allocate(n * sizeof(T), alignof(T))); }
  void deallocate(T* nodes, std::size_t n) { simd::deallocate(nodes, n * sizeof(T), alignof(T)); }

  // No zeroing, so that the threads that fill the pages are the first to touch them.
  template <class U>
  void construct(U* node) {
    ::new (static_cast<void*>(node)) U;
  }

  friend bool operator==(const node_allocator&, const node_allocator&) = default;
};

/// Whether nodes of T can be made first and filled in later, by any thread.
template <class T>
concept plain_node = std::default_initializable<T>;

/// A std::vector with the trees' allocator. Its resize(n) leaves new numbers uninitialised.
template <class T>
using node_vector = std::vector<T, node_allocator<T>>;

/// Unlike resize(), this asks nothing of T.
template <class T>
void keep_first(node_vector<T>& nodes, std::size_t n) noexcept {
  while (nodes.size() > n) nodes.pop_back();
}

}  // namespace upsweep::detail
