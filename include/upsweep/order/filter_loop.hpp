// The plain loop of a recursive filter: direct form II transposed, with SciPy's operations.
#pragma once

#include <cmath>
#include <complex>
#include <cstddef>

#include <upsweep/order/arithmetic.hpp>

namespace upsweep::order::filter {

/// The samples between two states that may be regrouped. The work between runs is then a tenth of
/// all, and 16 runs of doubles fit a level 1 cache.
inline constexpr std::size_t run_size = 256;

/// Stages of one order, each of which feeds the next. A stage has `order` states.
template <class T>
struct cascade {
  const T* coefficients;  // for each stage, b[0] to b[order], and a[0] = 1 to a[order]
  std::size_t stages;
  std::size_t order;
  bool as_lfilter;  // SciPy's lfilter and sosfilt add a state's three terms in different orders

  [[nodiscard]] std::size_t states() const { return stages * order; }
  [[nodiscard]] const T* b(std::size_t stage) const {
    return coefficients + stage * 2 * (order + 1);
  }
  [[nodiscard]] const T* a(std::size_t stage) const { return b(stage) + order + 1; }
};

/// A rounded product. A complex one makes no attempt to recover an infinity from NaN.
template <class T>
[[gnu::always_inline]] inline T product(const T& a, const T& b) {
  if constexpr (detail::complex_number<T>) {
    return detail::schoolbook_product(a, b);
  } else {
    return times(a, b);
  }
}

/// |re| + |im|, which bounds a number without a square root.
template <class T>
detail::part_t<T> size_of(const T& x) {
  return std::fabs(std::real(x)) + std::fabs(std::imag(x));
}

/// Takes one sample, moves the states `z` on, and returns the output.
template <class T>
T step(const cascade<T>& filter, T x, T* z) {
  const std::size_t last = filter.order - 1;
  for (std::size_t stage = 0; stage < filter.stages; ++stage, z += filter.order) {
    const T* const b = filter.b(stage);
    const T* const a = filter.a(stage);
    const T y = product(b[0], x) + z[0];
    for (std::size_t k = 0; k < last; ++k) {
      const T fed = product(b[k + 1], x), back = product(a[k + 1], y);
      z[k] = filter.as_lfilter ? (z[k + 1] + fed) - back : (fed - back) + z[k + 1];
    }
    z[last] = product(b[last + 1], x) - product(a[last + 1], y);
    x = y;
  }
  return x;
}

}  // namespace upsweep::order::filter
