// An array's shape and strides, and what every call needs to know of them.
#pragma once

#include <cstddef>
#include <cstdint>

#include <upsweep/detail/memory/overlap.hpp>
#include <upsweep/detail/scan/short_list.hpp>

namespace upsweep::detail {

struct placed_layout;

/// Strides count elements. The number of elements fits a std::ptrdiff_t.
struct layout {
  short_list<std::size_t> shape;
  short_list<std::ptrdiff_t> strides;
  std::size_t count = 1;   // of elements
  std::size_t before = 0;  // the distance from the lowest element to the first
  std::size_t span = 1;    // from the lowest element to the highest, both included
  bool row_major = true;   // and with no gaps

  /// Row-major.
  explicit layout(borrowed_list<std::size_t> sizes);
  layout(borrowed_list<std::size_t> sizes, borrowed_list<std::ptrdiff_t> steps);

  /// The dimension that `axis` names, or a number past the last.
  [[nodiscard]] std::size_t position_of(int axis) const {
    return static_cast<std::size_t>(axis) + (axis < 0 ? shape.size() : 0);
  }

  /// The same. Throws std::invalid_argument if there is none.
  [[nodiscard]] std::size_t dimension(int axis) const {
    const std::size_t k = position_of(axis);
    if (k >= shape.size()) refuse_axis(axis);
    return k;
  }

  /// Reverses dimension `k`.
  void flip(std::size_t k);

  template <class T>
  [[nodiscard]] placed_layout over(const T* data) const;

 private:
  [[noreturn]] void refuse_axis(int axis) const;
  void measure();
};

/// An array with its type erased. It borrows its layout.
struct placed_layout {
  const layout& form;
  const void* data;
  std::size_t element_size;

  [[nodiscard]] byte_range bytes() const {
    return {reinterpret_cast<std::uintptr_t>(data) - form.before * element_size,
            form.span * element_size};
  }
};

template <class T>
placed_layout layout::over(const T* data) const {
  return {*this, data, sizeof(T)};
}

/// check_same_view_or_apart(), for any two arrays.
bool check_interleaving(const placed_layout& in, const placed_layout& out);

/// Whether `out` is the same view as `in`. Throws std::invalid_argument if their shapes differ, or
/// they may overlap in any other way.
[[gnu::always_inline]] inline bool check_same_view_or_apart(const placed_layout& in,
                                                            const placed_layout& out) {
  if (in.form.shape == out.form.shape) {
    const byte_range a = in.bytes();
    const byte_range b = out.bytes();
    if (a.first >= b.first + b.size || b.first >= a.first + a.size) return false;
    if (a.first == b.first && a.size == b.size && in.form.row_major && out.form.row_major) {
      return true;
    }
  }
  // Copies, so that the quick answers need none in memory.
  return check_interleaving(placed_layout(in), placed_layout(out));
}

}  // namespace upsweep::detail
