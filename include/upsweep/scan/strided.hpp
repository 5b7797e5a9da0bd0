// A view of an N-dimensional array.
#pragma once

#include <cstddef>

#include <upsweep/detail/scan/layout.hpp>

namespace upsweep {

/// The dimension to scan along. A negative one counts from the last.
struct axis {
  constexpr explicit axis(int number) : index(number) {}
  int index;
};

/// Element (i, j, ...) is data[i * strides[0] + j * strides[1] + ...]. Strides count elements, and
/// may be negative or, in an input, zero. The view owns nothing.
template <class T>
class strided {
 public:
  /// A row-major (C order) array. A list is in braces, or any contiguous range, and is copied.
  strided(T* data, detail::borrowed_list<std::size_t> shape) : data_(data), layout_(shape) {}
  strided(T* data, detail::borrowed_list<std::size_t> shape,
          detail::borrowed_list<std::ptrdiff_t> strides)
      : data_(data), layout_(shape, strides) {}

  /// The same elements, in reverse along one axis. Flip input and output for a reverse scan.
  [[nodiscard]] strided flipped(axis along) const {
    strided view = *this;
    const std::size_t k = layout_.dimension(along.index);
    if (size() > 0) view.data_ += strides()[k] * static_cast<std::ptrdiff_t>(shape()[k] - 1);
    view.layout_.flip(k);
    return view;
  }
  [[nodiscard]] strided flipped(int along) const { return flipped(axis(along)); }

  [[nodiscard]] T* data() const { return data_; }
  /// These two are contiguous ranges, which convert to a std::vector.
  [[nodiscard]] const detail::short_list<std::size_t>& shape() const { return layout_.shape; }
  [[nodiscard]] const detail::short_list<std::ptrdiff_t>& strides() const {
    return layout_.strides;
  }
  [[nodiscard]] const detail::layout& layout() const { return layout_; }
  [[nodiscard]] std::size_t size() const { return layout_.count; }

 private:
  T* data_;
  detail::layout layout_;
};

}  // namespace upsweep
