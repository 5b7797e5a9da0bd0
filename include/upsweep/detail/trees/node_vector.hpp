// The memory that trees keep their nodes in.
#pragma once

#include <concepts>
#include <cstddef>
#include <vector>

#include <upsweep/detail/memory/page_allocator.hpp>

namespace upsweep::detail {

/// Whether nodes of T can be made first and filled in later, by any thread.
template <class T>
concept plain_node = std::default_initializable<T>;

/// A std::vector on huge pages. Its resize(n) leaves new numbers uninitialised.
template <class T>
using node_vector = std::vector<T, page_allocator<T>>;

/// Unlike resize(), this asks nothing of T.
template <class T>
void keep_first(node_vector<T>& nodes, std::size_t n) noexcept {
  while (nodes.size() > n) nodes.pop_back();
}

}  // namespace upsweep::detail
