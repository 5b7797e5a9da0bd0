// A view of an N-dimensional array, and the one-dimensional lanes along one of its axes.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>
#include <vector>

namespace upsweep {

/// The dimension to scan along. A negative one counts from the last.
struct axis {
  constexpr explicit axis(int number) : index(number) {}
  int index;
};

namespace detail {

struct layout {
  std::vector<std::size_t> shape;
  std::vector<std::ptrdiff_t> strides;

  /// Row-major.
  explicit layout(std::vector<std::size_t> sizes);
  layout(std::vector<std::size_t> sizes, std::vector<std::ptrdiff_t> steps);

  /// The dimension that `along` names. Throws std::invalid_argument if there is none.
  [[nodiscard]] std::size_t dimension(axis along) const;
};

}  // namespace detail

/// Element (i, j, ...) is data[i * strides[0] + j * strides[1] + ...]. Strides count elements, and
/// may be negative or, in an input, zero. The view owns nothing.
template <class T>
class strided {
 public:
  /// A row-major (C order) array.
  strided(T* data, std::vector<std::size_t> shape) : data_(data), layout_(std::move(shape)) {}
  strided(T* data, std::vector<std::size_t> shape, std::vector<std::ptrdiff_t> strides)
      : data_(data), layout_(std::move(shape), std::move(strides)) {}

  /// The same elements, in reverse along one axis. Flip input and output for a reverse scan.
  [[nodiscard]] strided flipped(axis along) const {
    strided view = *this;
    const std::size_t k = layout_.dimension(along);
    if (size() > 0) view.data_ += strides()[k] * static_cast<std::ptrdiff_t>(shape()[k] - 1);
    view.layout_.strides[k] = -strides()[k];
    return view;
  }
  [[nodiscard]] strided flipped(int along) const { return flipped(axis(along)); }

  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] const std::vector<std::size_t>& shape() const { return layout_.shape; }
  [[nodiscard]] const std::vector<std::ptrdiff_t>& strides() const { return layout_.strides; }
  [[nodiscard]] const detail::layout& layout() const { return layout_; }
  [[nodiscard]] std::size_t size() const {
    std::size_t count = 1;
    for (const std::size_t extent : shape()) count *= extent;
    return count;
  }

 private:
  T* data_;
  detail::layout layout_;
};

namespace detail {

/// A number of elements in the input, and one in the output.
struct offset_pair {
  std::ptrdiff_t in = 0;
  std::ptrdiff_t out = 0;

  friend bool operator==(offset_pair, offset_pair) = default;
};

/// The lanes of an input and an output along one axis, numbered so that neighbours are as close
/// in memory as they can be.
class lane_set {
 public:
  /// Throws std::invalid_argument if the shapes differ, the axis does not exist, or the output
  /// may overlap itself or, unless it is the same view, the input.
  template <class In, class Out>
  lane_set(const strided<In>& x, const strided<Out>& y, axis along)
      : lane_set({x.data(), sizeof(In), x.layout()}, {y.data(), sizeof(Out), y.layout()}, along) {}

  /// Where a lane starts.
  [[nodiscard]] offset_pair start(std::size_t lane) const;

  std::size_t count = 1;   // of lanes
  std::size_t length = 0;  // of each
  offset_pair step;        // along a lane
  std::size_t width = 1;   // lanes come in rows of this many, each `across` from the one before
  offset_pair across;
  bool in_place = false;

  struct array {
    const void* data;
    std::size_t element_size;
    const layout& form;
  };

 private:
  lane_set(array x, array y, axis along);

  struct dimension {
    std::size_t size;
    offset_pair stride;
  };
  std::vector<dimension> others_;  // innermost first
};

/// What the back ends need of an iterator, for one lane.
template <class T>
struct lane_iterator {
  using value_type = std::remove_const_t<T>;
  using difference_type = std::ptrdiff_t;

  T* data;
  std::ptrdiff_t offset;
  std::ptrdiff_t step;

  T& operator*() const { return data[offset]; }
  lane_iterator& operator++() { return *this = *this + 1; }
  lane_iterator operator+(std::ptrdiff_t n) const { return {data, offset + n * step, step}; }
};

}  // namespace detail
}  // namespace upsweep
