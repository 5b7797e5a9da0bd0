// Recurrences of any order with constant coefficients: recursive filters, autoregressions.
#pragma once

#include <span>
#include <vector>

#include <upsweep/algorithms/recurrence_backend.hpp>
#include <upsweep/scan/segments/apart.hpp>

namespace upsweep {
namespace detail::recurrence {

template <class T>
void filter(threads limit, std::span<const T> a, const input<T>& b, const output<T>& y,
            std::size_t size, std::span<const T> initial);

}  // namespace detail::recurrence

/// y[i] = a[0] * y[i-1] + ... + a[k-1] * y[i-k] + b[i], in float or double. `initial` holds
/// y[-1], ..., y[-k], or is empty for zeros.
///
/// `y` may be `b`. A wrong size or a partial overlap throws std::invalid_argument before anything
/// is written. O(k n), in parallel where the recurrence decays.
template <input_array B, output_array Y>
requires detail::one_of < recurrence_t<Y, B>,
float, double > void higher_order_recurrence(threads limit,
                                             const std::vector<recurrence_t<Y, B>>& a, B&& b, Y&& y,
                                             const std::vector<recurrence_t<Y, B>>& initial = {}) {
  namespace impl = detail::recurrence;
  using T = recurrence_t<Y, B>;
  if (!initial.empty() && initial.size() != a.size()) {
    detail::refuse_size("the array of initial values", initial.size(), a.size());
  }
  const std::size_t n = std::ranges::size(b);
  const impl::reader<T, std::remove_reference_t<B>> from(b, "b", n);
  const impl::writer<T, std::remove_reference_t<Y>> to(y, n, b);
  detail::check_apart(a, y, "the output overlaps the coefficients");
  impl::filter<T>(to.allow(limit), a, from, to, n, initial);
}

template <input_array B, output_array Y>
void higher_order_recurrence(const std::vector<recurrence_t<Y, B>>& a, B&& b, Y&& y,
                             const std::vector<recurrence_t<Y, B>>& initial = {}) {
  upsweep::higher_order_recurrence(threads(), a, b, y, initial);
}

}  // namespace upsweep
