// First-order linear recurrences. docs/recurrences.md has the order and its error bound.
#pragma once

#include <upsweep/detail/algorithms/recurrence_backend.hpp>

namespace upsweep {
namespace detail::recurrence {

template <class A, class T, class Initial = T>
concept solvable = supported<T> && coefficients_for<A, T> && given_as<Initial, T>;

}  // namespace detail::recurrence

/// y[i] = a[i] * y[i-1] + b[i], where y[-1] is `initial`. `a` is a range or one number. For a
/// reverse recurrence, pass reversed() of each range.
///
/// Computes in recurrence_t, or wider where `a` or `initial` needs it: a `double` of 0.1 on floats.
/// `y` may be `a` or `b` itself. A wrong size, a partial overlap or a fractional `initial` for
/// integers throws std::invalid_argument before anything is written. Reads and writes memory once;
/// in place, reads it twice.
template <class A, input_array B, output_array Y,
          class Initial = detail::recurrence::precise_t<recurrence_t<Y, A, B>>>
requires detail::recurrence::solvable<A, recurrence_t<Y, A, B>, Initial>
void linear_recurrence(threads limit, A&& a, B&& b, Y&& y, const Initial& initial) {
  namespace impl = detail::recurrence;
  const auto& start = detail::unwrapped<recurrence_t<Y, A, B>>(initial);
  const auto solve_in = [&]<class T>(T) {
    const std::size_t n = std::ranges::size(b);
    const auto from_a = impl::reader_of<T>(a, "the array of coefficients", n);
    const auto from_b = impl::reader_of<T>(b, "b", n);
    const auto to = impl::writer_of<T>(y, n, a, b);
    const auto first = impl::to_compute_type<T>(start, "the initial value");
    impl::solve<impl::compute_type<T>>(detail::writers_of<std::ranges::iterator_t<Y>>(limit),
                                       {from_a, from_b, to, n, first});
  };
  impl::in_type_for<recurrence_t<Y, A, B>>(solve_in, a, start);
}

template <class A, input_array B, output_array Y,
          class Initial = detail::recurrence::precise_t<recurrence_t<Y, A, B>>>
requires detail::recurrence::solvable<A, recurrence_t<Y, A, B>, Initial>
void linear_recurrence(A&& a, B&& b, Y&& y, const Initial& initial) {
  upsweep::linear_recurrence(threads(), a, b, y, initial);
}

// The same calls, from 0.

template <class A, input_array B, output_array Y>
requires detail::recurrence::solvable<A, recurrence_t<Y, A, B>>
void linear_recurrence(threads limit, A&& a, B&& b, Y&& y) {
  upsweep::linear_recurrence(limit, a, b, y, recurrence_t<Y, A, B>{});
}

template <class A, input_array B, output_array Y>
requires detail::recurrence::solvable<A, recurrence_t<Y, A, B>>
void linear_recurrence(A&& a, B&& b, Y&& y) { upsweep::linear_recurrence(threads(), a, b, y); }

}  // namespace upsweep
