// First-order linear recurrences. docs/recurrences.md has the order and its error bound.
#pragma once

#include <upsweep/algorithms/recurrence_backend.hpp>

namespace upsweep {

/// y[i] = a[i] * y[i-1] + b[i], where y[-1] is `initial`. `a` is a range or one number. For a
/// reverse recurrence, pass reversed() of each range.
///
/// `y` may be `a` or `b` itself. A wrong size or a partial overlap throws std::invalid_argument
/// before anything is written. Reads and writes memory once; in place, reads it twice.
template <class A, input_array B, output_array Y>
requires detail::recurrence::supported<recurrence_t<Y, A, B>> &&
    detail::recurrence::coefficients_for<A, recurrence_t<Y, A, B>>
void linear_recurrence(threads limit, A&& a, B&& b, Y&& y, recurrence_t<Y, A, B> initial = {}) {
  namespace impl = detail::recurrence;
  using T = recurrence_t<Y, A, B>;
  const std::size_t n = std::ranges::size(b);
  const impl::reader<T, std::remove_reference_t<A>> from_a(a, "the array of coefficients", n);
  const impl::reader<T, std::remove_reference_t<B>> from_b(b, "b", n);
  const impl::writer<T, std::remove_reference_t<Y>> to(y, n, a, b);
  impl::solve<impl::lane_t<T>>(to.allow(limit), {from_a, from_b, to, n, impl::to_lane<T>(initial)});
}

template <class A, input_array B, output_array Y>
requires detail::recurrence::supported<recurrence_t<Y, A, B>> &&
    detail::recurrence::coefficients_for<A, recurrence_t<Y, A, B>>
void linear_recurrence(A&& a, B&& b, Y&& y, recurrence_t<Y, A, B> initial = {}) {
  upsweep::linear_recurrence(threads(), a, b, y, initial);
}

}  // namespace upsweep
