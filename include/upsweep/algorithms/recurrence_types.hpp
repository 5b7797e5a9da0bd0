// The type in which a recurrence is computed.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <ranges>
#include <type_traits>
#include <vector>

#include <upsweep/detail/operators/calculation.hpp>
#include <upsweep/detail/parallel/function_ref.hpp>
#include <upsweep/scan/views.hpp>

namespace upsweep::detail::recurrence {

/// What the library computes in.
template <class T>
concept supported = number<T> && !std::same_as<T, bool> && (!std::integral<T> || sizeof(T) <= 8);

/// One number that can stand for T without losing its fraction or its imaginary part.
template <class Number, class T>
concept constant_for = number<Number> && std::constructible_from<T, Number> &&
    (std::integral<Number> || !std::integral<T>);

/// A range, or one number for every element.
template <class A, class T>
concept coefficients_for = input_array<A> || constant_for<std::remove_cvref_t<A>, T>;

/// The number in an element of a range, or Otherwise if Arg is no range.
template <class Arg, class Otherwise>
struct element_or : std::type_identity<Otherwise> {};
template <input_array Arg, class Otherwise>
struct element_or<Arg, Otherwise> : std::type_identity<std::ranges::range_value_t<Arg>> {};

/// arithmetic_t of T and the elements of those of `Args` that are ranges. Elements of other types
/// that convert to numbers take part through their common type with T.
template <class T, class... Args>
using common_element_t =
    arithmetic_t<T, typename std::conditional_t<
                        scalar<typename element_or<Args, T>::type>,
                        std::type_identity<typename element_or<Args, T>::type>,
                        std::common_type<T, typename element_or<Args, T>::type>>::type...>;

/// T, but with parts of `double` in place of `float`.
template <class T>
using precise_t =
    std::conditional_t<std::same_as<part_t<T>, float>, number_of<complex_number<T>, double>, T>;

/// Real numbers of any type, in braces or in a range, each held exactly.
struct number_list {
  number_list() = default;
  number_list(std::initializer_list<long double> numbers) : values(numbers) {}
  template <input_array Numbers>
  requires holds<long double, std::ranges::range_value_t<Numbers>> number_list(
      const Numbers& numbers)
      : values(std::ranges::begin(numbers), std::ranges::end(numbers)) {}

  std::vector<long double> values;
};

/// Runs `work` with floating-point traps masked, and restores the exception flags.
void without_traps(function_ref<void()> work);

/// The type of an argument that is one number or a list of them, and otherwise T.
template <class Arg, class T>
using scalar_or =
    std::conditional_t<scalar<Arg>, Arg,
                       std::conditional_t<std::same_as<Arg, number_list>, long double, T>>;

/// Whether `value` is a normal float or zero, from its bits, so that it needs no without_traps().
inline bool is_plainly_float(double value) {
  const auto bits = std::bit_cast<std::uint64_t>(value);
  const int exponent = static_cast<int>(bits << 1 >> 53) - 1023;
  return bits << 35 == 0 && (bits << 1 == 0 || (exponent >= -126 && exponent <= 127));
}

template <class T, class Arg>
bool all_fit([[maybe_unused]] const Arg& argument) {
  bool fit = true;
  if constexpr (std::same_as<Arg, number_list>) {
    without_traps([&] {
      for (const long double value : argument.values) fit = fit && detail::fits<T>(value);
    });
  } else if constexpr (any_integer<Arg>) {
    fit = detail::fits<T>(argument);
  } else if constexpr (!holds<T, scalar_or<Arg, T>>) {
    if constexpr (std::same_as<Arg, double>) {
      if (is_plainly_float(argument)) return true;
    }
    without_traps([&] { fit = detail::fits<T>(argument); });
  }
  return fit;
}

/// Calls `body` with a zero of the narrowest type, from T up, that has the value of each number
/// among the `arguments`. Integers wrap, so for them that is T.
template <class T, class Body, class... Args>
auto in_type_for(const Body& body, const Args&... arguments) {
  if constexpr (!std::integral<T> && !(holds<T, scalar_or<Args, T>> && ...)) {
    using wider = std::conditional_t<std::same_as<precise_t<T>, T>,
                                     holding_t<T, scalar_or<Args, T>...>, precise_t<T>>;
    if (!(recurrence::all_fit<T>(arguments) && ...))
      return recurrence::in_type_for<wider>(body, arguments...);
  }
  return body(T{});
}

}  // namespace upsweep::detail::recurrence

namespace upsweep {

/// What a recurrence is computed in: a type that has every value of the elements of its arrays.
/// A coefficient or an initial value that is not among them widens it further.
template <class Out, class... Inputs>
using recurrence_t =
    detail::recurrence::common_element_t<std::ranges::range_value_t<Out>, Inputs...>;

}  // namespace upsweep
