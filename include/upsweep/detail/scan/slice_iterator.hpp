// What the back ends need of an iterator, along one slice.
#pragma once

#include <cstddef>
#include <type_traits>

namespace upsweep::detail {

/// Keeps an offset, since a pointer that stepped past a slice's end could leave its array.
template <class T>
struct slice_iterator {
  using value_type = std::remove_const_t<T>;
  using difference_type = std::ptrdiff_t;

  T* data;
  std::ptrdiff_t offset;
  std::ptrdiff_t step;

  T& operator*() const { return data[offset]; }
  slice_iterator& operator++() { return *this = *this + 1; }
  slice_iterator operator+(std::ptrdiff_t n) const { return {data, offset + n * step, step}; }
};

}  // namespace upsweep::detail
