// Triangular solves with two diagonals, as linear recurrences.
#pragma once

#include <upsweep/detail/algorithms/recurrence_backend.hpp>
#include <upsweep/detail/scan/checks.hpp>

namespace upsweep {
namespace detail::recurrence {

/// Solves diagonal[i] * y[i] + a[i-1] * y[i-1] = b[i]. `upper` says that the rows run backwards.
template <class T>
void substitute(threads limit, const source<T>& diagonal, const problem<T>& task, bool upper);

template <class T, class D, class E, class B, class X>
void solve_bidiagonal(threads limit, D diagonal, E off, B right, X x, bool upper) {
  static_assert(number<T> && !std::integral<T>, "a solve needs real or complex floats");
  const std::size_t n = diagonal.size();
  const auto from_diagonal = recurrence::reader_of<T>(diagonal, "the diagonal", n);
  const auto from_off = recurrence::reader_of<T>(off, "the off-diagonal", n > 0 ? n - 1 : 0);
  const auto from_right = recurrence::reader_of<T>(right, "the right-hand side", n);
  const auto to = recurrence::writer_of<T>(x, n, diagonal, right);
  check_apart(off, x, "the output overlaps the off-diagonal");
  substitute<T>(writers_of<std::ranges::iterator_t<X>>(limit), from_diagonal,
                {from_off, from_right, to, n, T(0)}, upper);
}

}  // namespace detail::recurrence

/// Solves diagonal[i] * x[i] + below[i-1] * x[i-1] = b[i]. `below` has one element fewer.
///
/// `x` may be `b`. A zero on the diagonal, a wrong size or a partial overlap throws
/// std::invalid_argument before anything is written. O(n).
template <input_array D, input_array E, input_array B, output_array X>
void solve_lower_bidiagonal(threads limit, D&& diagonal, E&& below, B&& b, X&& x) {
  using detail::span_of;
  detail::recurrence::solve_bidiagonal<recurrence_t<X, D, E, B>>(
      limit, span_of(diagonal), span_of(below), span_of(b), span_of(x), false);
}

/// Solves diagonal[i] * x[i] + above[i] * x[i+1] = b[i], likewise.
template <input_array D, input_array E, input_array B, output_array X>
void solve_upper_bidiagonal(threads limit, D&& diagonal, E&& above, B&& b, X&& x) {
  detail::recurrence::solve_bidiagonal<recurrence_t<X, D, E, B>>(
      limit, reversed(diagonal), reversed(above), reversed(b), reversed(x), true);
}

template <input_array D, input_array E, input_array B, output_array X>
void solve_lower_bidiagonal(D&& diagonal, E&& below, B&& b, X&& x) {
  upsweep::solve_lower_bidiagonal(threads(), diagonal, below, b, x);
}

template <input_array D, input_array E, input_array B, output_array X>
void solve_upper_bidiagonal(D&& diagonal, E&& above, B&& b, X&& x) {
  upsweep::solve_upper_bidiagonal(threads(), diagonal, above, b, x);
}

}  // namespace upsweep
