// Horner's rule: polynomials, and numbers in mixed radices. Coefficients and digits come highest
// first. Each result has the bits of linear_recurrence(x, coefficients, y) at its last element.
#pragma once

#include <upsweep/algorithms/recurrence.hpp>
#include <upsweep/detail/scan/checks.hpp>

namespace upsweep {
namespace detail::recurrence {

/// values[j] = the polynomial of `length` coefficients at points[j], for j in [0, count).
template <class T>
void evaluate(threads limit, const source<T>& coefficients, std::size_t length,
              const source<T>& points, const sink<T>& values, std::size_t count);

}  // namespace detail::recurrence

/// What polyval() and decode() return: the common type of the digits and the radix or radices,
/// but 64 bits for integers.
template <class Digits, class X,
          class T = detail::common_t<
              std::ranges::range_value_t<Digits>,
              typename detail::recurrence::element_or<X, std::remove_cvref_t<X>>::type>>
using horner_t =
    std::conditional_t<std::integral<T> && sizeof(T) < 8,
                       std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>, T>;

/// c[0] x^(n-1) + ... + c[n-1], or 0 without coefficients. Reads them once, in parallel.
template <input_array C, detail::number X>
[[nodiscard]] horner_t<C, X> polyval(threads limit, C&& coefficients, X x) {
  return detail::recurrence::last_value<horner_t<C, X>>(limit, x, "x", coefficients);
}

/// values[j] = polyval(coefficients, points[j]), in recurrence_t of the three. `values` may be
/// `points`. A wrong size or any other overlap throws std::invalid_argument.
template <input_array C, input_array X, output_array Y>
requires detail::recurrence::supported<recurrence_t<Y, C, X>>
void polyval(threads limit, C&& coefficients, X&& points, Y&& values) {
  namespace impl = detail::recurrence;
  using T = recurrence_t<Y, C, X>;
  const std::size_t length = std::ranges::size(coefficients);
  const std::size_t count = std::ranges::size(points);
  const auto from_c = impl::reader_of<T>(coefficients, "coefficients", length);
  const auto from_x = impl::reader_of<T>(points, "points", count);
  const auto to = impl::writer_of<T>(values, count, points);
  detail::check_apart(coefficients, values, "the output overlaps the coefficients");
  impl::evaluate<impl::compute_type<T>>(detail::writers_of<std::ranges::iterator_t<Y>>(limit),
                                        from_c, length, from_x, to, count);
}

/// y[i] = polyval of the first i + 1 coefficients. All but the last are the quotient of the
/// polynomial by (t - x). `x` may be a range of radices, as in decode().
template <input_array C, class X, output_array Y>
requires detail::recurrence::coefficients_for<X, recurrence_t<Y, X, C>>
void horner_scan(threads limit, C&& coefficients, X&& x, Y&& y) {
  upsweep::linear_recurrence(limit, x, coefficients, y);
}

/// The number whose digit i counts in radices[i], as APL's decode: [1, 2, 3, 4] in
/// [7, 24, 60, 60] is 93784. `radices` may be one number. Integers wrap at 64 bits.
template <input_array Digits, class Radices>
requires detail::recurrence::coefficients_for<Radices, horner_t<Digits, Radices>>
[[nodiscard]] horner_t<Digits, Radices> decode(threads limit, Digits&& digits, Radices&& radices) {
  return detail::recurrence::last_value<horner_t<Digits, Radices>>(limit, radices,
                                                                   "the array of radices", digits);
}

// The same calls, on the default number of threads.

template <input_array C, detail::number X>
[[nodiscard]] horner_t<C, X> polyval(C&& coefficients, X x) {
  return upsweep::polyval(threads(), coefficients, x);
}

template <input_array C, input_array X, output_array Y>
void polyval(C&& coefficients, X&& points, Y&& values) {
  upsweep::polyval(threads(), coefficients, points, values);
}

template <input_array C, class X, output_array Y>
void horner_scan(C&& coefficients, X&& x, Y&& y) {
  upsweep::horner_scan(threads(), coefficients, x, y);
}

template <input_array Digits, class Radices>
[[nodiscard]] horner_t<Digits, Radices> decode(Digits&& digits, Radices&& radices) {
  return upsweep::decode(threads(), digits, radices);
}

}  // namespace upsweep
