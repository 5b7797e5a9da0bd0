// An array's shape and strides.
#pragma once

#include <cstddef>
#include <vector>

#include <upsweep/detail/memory/strided_overlap.hpp>

namespace upsweep::detail {

/// Strides count elements. The number of elements fits a std::ptrdiff_t.
struct layout {
  std::vector<std::size_t> shape;
  std::vector<std::ptrdiff_t> strides;

  /// Row-major.
  explicit layout(std::vector<std::size_t> sizes);
  layout(std::vector<std::size_t> sizes, std::vector<std::ptrdiff_t> steps);

  /// The dimension that `axis` names. Throws std::invalid_argument if there is none.
  [[nodiscard]] std::size_t dimension(int axis) const;

  template <class T>
  [[nodiscard]] strided_memory over(const T* data) const {
    return {data, sizeof(T), shape, strides};
  }
};

/// Whether `out` is the same view as `in`. Throws std::invalid_argument if their shapes differ, or
/// they may overlap in any other way.
bool check_same_view_or_apart(const strided_memory& in, const strided_memory& out);

}  // namespace upsweep::detail
