// The kernels of filters and complex recurrences.
//
// They work on a *bundle*: channels, or runs of one channel, side by side in the lanes of two
// vectors. A row of it has one element of each. For complex numbers the first vector has the real
// parts, and the second the imaginary ones.
#pragma once

#include <cstddef>

#include <upsweep/order/filter.hpp>

namespace upsweep::detail::filters {

using order::filter::cascade;
using order::filter::most_states;
using order::filter::run_size;

template <class T>
concept has_kernels = one_of < part_t<T>,
float, double > ;

/// The most that a row of a bundle takes, on any instruction set.
inline constexpr std::size_t widest_row_bytes = 128;

/// `rows` elements of each of `lanes` lines, which are `gap` apart.
struct rectangle {
  std::ptrdiff_t step;
  std::ptrdiff_t gap;
  std::size_t rows;
  std::size_t lanes;
};

template <class T>
struct kernels {
  using R = part_t<T>;
  using C = at_least_double_t<T>;

  std::size_t half;  // the numbers in a vector

  /// To and from a bundle, from the lane that is pointed at.
  void (*gather)(const T* from, const rectangle& shape, R* to);
  void (*scatter)(const R* from, const rectangle& shape, T* to);

  /// The plain loop. `z` has a row for each state.
  void (*filter)(const cascade<T>& filter, const R* x, std::size_t rows, R* z, R* y);
  /// The same on one channel, where it lies. `y` may be `x`.
  void (*filter_alone)(const cascade<T>& filter, const T* x, std::ptrdiff_t x_step,
                       std::size_t count, T* z, T* y, std::ptrdiff_t y_step);
  /// Over a run: a row of weighted sums for each of the states, and then one of the sums of sizes.
  void (*weigh)(const C* weights, std::size_t states, const R* x, double* totals);

  // These are null for real numbers.

  /// The plain loop of a recurrence, except that it recovers no infinity from NaN.
  void (*recur)(const R* a, const R* b, std::size_t rows, R* state, R* y);
  /// Over a run: the rows of order::complex_recurrence::run_totals.
  void (*compose)(const R* a, const R* b, double* totals);
  /// How many of `count` numbers, from the first, are surely inside the unit circle.
  std::size_t (*count_decaying)(const T* a, std::size_t count);

  [[nodiscard]] std::size_t pitch() const { return 2 * half; }
  [[nodiscard]] std::size_t lanes() const { return complex_number<T> ? half : 2 * half; }

  /// The element in a row of the lane that is pointed at.
  template <class Part>
  [[nodiscard]] auto get(const Part* lane, std::size_t row) const {
    if constexpr (complex_number<T>) {
      return std::complex<Part>(lane[row * pitch()], lane[row * pitch() + half]);
    } else {
      return lane[row * pitch()];
    }
  }

  void put(R* lane, std::size_t row, const T& value) const {
    lane[row * pitch()] = std::real(value);
    if constexpr (complex_number<T>) lane[row * pitch() + half] = value.imag();
  }
};

/// Those of the active instruction set.
template <class T>
const kernels<T>& active_kernels();

}  // namespace upsweep::detail::filters
