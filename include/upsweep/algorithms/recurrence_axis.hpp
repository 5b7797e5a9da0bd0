// Linear recurrences along one axis of an N-dimensional array.
#pragma once

#include <upsweep/detail/algorithms/recurrence_backend.hpp>
#include <upsweep/scan/shaped.hpp>
#include <upsweep/scan/strided.hpp>

namespace upsweep {
namespace detail::recurrence {

/// A strided input, or one number for every element.
template <class T>
struct operand {
  template <constant_for<T> Number>
  operand(const Number& value)
      : number(detail::exactly<precise_t<T>>(value, "a number in the recurrence")) {}
  template <one_of<T, const T> Element>
  operand(const strided<Element>& view) : data(view.data()), form(&view.layout()) {}

  precise_t<T> number{};    // zero for a view
  const T* data = nullptr;  // both null for a number
  const layout* form = nullptr;
};

template <class T>
void solve_slices(threads limit, const operand<T>& a, const operand<T>& b, const strided<T>& y,
                  axis along, const operand<T>& initial);

template <class T>
concept slice_element = one_of<T, float, double, std::complex<float>, std::complex<double>,
                               std::int64_t, std::uint64_t>;

template <class T>
using operand_t = std::type_identity_t<operand<T>>;

template <class A>
decltype(auto) view_or_number(A& given) {
  if constexpr (shaped_array<A&>) {
    return upsweep::as_strided(given);
  } else {
    return given;
  }
}

template <class A, class Y>
concept operand_for = std::convertible_to<decltype(recurrence::view_or_number(std::declval<A&>())),
                                          operand<stored_t<Y>>>;

/// The arguments suit the recurrence once those that are other libraries' arrays are views.
template <class Y, class... Operands>
concept foreign_slices = (foreign_array<Y> || ... ||
                          foreign_array<Operands>)&&slice_element<stored_t<Y>> &&
                         (operand_for<Operands, Y> && ...);

}  // namespace detail::recurrence

/// The recurrence along each slice of an axis, with the bits that the slice would get alone.
///
/// `a` and `b` are views with the shape and element type of `y`, or numbers; a stride of 0 repeats
/// a value along its axis. `initial` is a number, or a view of that shape but of length 1 along
/// the axis. For a reverse recurrence, pass flipped() views. `y` may be `a` or `b` itself. A wrong
/// shape, any other overlap or a number that `double` does not have throws std::invalid_argument
/// before anything is written. Floats are computed in `double` where a number needs it.
/// Integers wrap, but a number must be one of their values.
template <detail::recurrence::slice_element T>
void linear_recurrence(threads limit, const detail::recurrence::operand_t<T>& a,
                       const detail::recurrence::operand_t<T>& b, const strided<T>& y, axis along,
                       const detail::recurrence::operand_t<T>& initial = 0) {
  detail::recurrence::solve_slices(limit, a, b, y, along, initial);
}

template <detail::recurrence::slice_element T>
void linear_recurrence(const detail::recurrence::operand_t<T>& a,
                       const detail::recurrence::operand_t<T>& b, const strided<T>& y, axis along,
                       const detail::recurrence::operand_t<T>& initial = 0) {
  detail::recurrence::solve_slices(threads(), a, b, y, along, initial);
}

// The same calls, where any of the views is an Eigen object or an mdspan.

template <class A, class B, shaped_output Y, class Initial = int>
requires detail::recurrence::foreign_slices<Y, A, B, Initial>
void linear_recurrence(threads limit, A&& a, B&& b, Y&& y, axis along, Initial&& initial = 0) {
  using detail::recurrence::view_or_number;
  detail::recurrence::solve_slices<detail::stored_t<Y>>(limit, view_or_number(a), view_or_number(b),
                                                        upsweep::as_strided(y), along,
                                                        view_or_number(initial));
}

template <class A, class B, shaped_output Y, class Initial = int>
requires detail::recurrence::foreign_slices<Y, A, B, Initial>
void linear_recurrence(A&& a, B&& b, Y&& y, axis along, Initial&& initial = 0) {
  upsweep::linear_recurrence(threads(), a, b, y, along, initial);
}

}  // namespace upsweep
