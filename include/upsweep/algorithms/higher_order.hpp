// Recurrences of any order with constant coefficients: recursive filters, autoregressions.
#pragma once

#include <upsweep/detail/algorithms/recurrence_backend.hpp>

namespace upsweep {
namespace detail::recurrence {

template <class T>
void filter(threads limit, const number_list& a, const source<T>& b, const sink<T>& y,
            std::size_t size, const number_list& initial);

}  // namespace detail::recurrence

/// y[i] = a[0] * y[i-1] + ... + a[k-1] * y[i-k] + b[i], for real numbers. `initial` holds
/// y[-1], ..., y[-k], or is empty for zeros. Both are ranges, or numbers in braces.
///
/// Computes in recurrence_t, or wider where `a` or `initial` needs it. `y` may be `b`. A wrong size
/// or a partial overlap throws std::invalid_argument before anything is written. O(k n), in
/// parallel where the recurrence decays.
template <input_array B, output_array Y>
requires std::floating_point<recurrence_t<Y, B>>
void higher_order_recurrence(threads limit, const detail::recurrence::number_list& a, B&& b, Y&& y,
                             const detail::recurrence::number_list& initial = {}) {
  namespace impl = detail::recurrence;
  if (!initial.values.empty() && initial.values.size() != a.values.size()) {
    detail::refuse_size("the array of initial values", initial.values.size(), a.values.size());
  }
  const auto solve_in = [&]<class T>(T) {
    const std::size_t n = std::ranges::size(b);
    const auto from = impl::reader_of<T>(b, "b", n);
    const auto to = impl::writer_of<T>(y, n, b);
    impl::filter<T>(detail::writers_of<std::ranges::iterator_t<Y>>(limit), a, from, to, n, initial);
  };
  impl::in_type_for<recurrence_t<Y, B>>(solve_in, a, initial);
}

template <input_array B, output_array Y>
void higher_order_recurrence(const detail::recurrence::number_list& a, B&& b, Y&& y,
                             const detail::recurrence::number_list& initial = {}) {
  upsweep::higher_order_recurrence(threads(), a, b, y, initial);
}

}  // namespace upsweep
