// An iterator along one slice of an array.
#pragma once

#include <cstddef>
#include <type_traits>

#include <upsweep/detail/elements/any_array.hpp>

namespace upsweep::detail {

/// What the back ends need of an iterator, along one slice. It keeps an offset, since a pointer
/// that stepped past the end could leave its array.
template <class T>
struct slice_iterator {
  using value_type = std::remove_const_t<T>;
  using difference_type = std::ptrdiff_t;

  T* data;
  std::ptrdiff_t offset;
  std::ptrdiff_t step;

  [[nodiscard]] any_array array() const requires catalogued<value_type> {
    return {data + offset, step};
  }
  T& operator*() const { return data[offset]; }
  slice_iterator& operator++() { return *this = *this + 1; }
  slice_iterator operator+(std::ptrdiff_t n) const { return {data, offset + n * step, step}; }
};

template <class E>
slice_iterator<E> slice_of(E* data, std::ptrdiff_t offset, std::ptrdiff_t step) {
  return {data, offset, step};
}

}  // namespace upsweep::detail
