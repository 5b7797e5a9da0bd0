// Whether arrays with any strides overlap. The exact question is NP-complete, so an answer errs
// towards an overlap.
#pragma once

#include <cstddef>
#include <span>

#include <upsweep/detail/memory/overlap.hpp>

namespace upsweep::detail {

/// A strided array with its type erased. It borrows its layout, whose strides count elements.
struct strided_memory {
  const void* data = nullptr;
  std::size_t element_size = 0;
  std::span<const std::size_t> shape;
  std::span<const std::ptrdiff_t> strides;
};

/// Of two arrays with one shape and some elements: `same_start` if they are the same view, `apart`
/// if that can be proved, and otherwise `partial`.
overlap overlap_of(const strided_memory& a, const strided_memory& b);

/// Whether two elements of an array may share a byte.
bool may_overlap_itself(const strided_memory& array);

}  // namespace upsweep::detail
