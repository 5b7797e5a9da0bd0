// Connects any ranges to the recurrences in the compiled library, which are out of reach of the
// caller's compiler flags.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ranges>

#include <upsweep/algorithms/recurrence_types.hpp>
#include <upsweep/detail/scan/arrays.hpp>

namespace upsweep::detail::recurrence {

/// y[i] = a[i] * y[i-1] + b[i], for i in [0, size).
template <class T>
struct problem {
  source<T> a;
  source<T> b;
  sink<T> y;
  std::size_t size;
  T initial;
};

/// Writes the outputs. Where they are dropped, returns the last, or `initial` if there is none.
template <class T>
T solve(threads limit, const problem<T>& task);

/// The type in which T is computed. Wrapping arithmetic is blind to sign, and to higher bits.
template <class T>
using compute_type = std::conditional_t<std::integral<T>, std::uint64_t, T>;

/// Integers wrap, and the type of the others was chosen to have this value. That leaves a fraction
/// given for an integer, which is refused.
template <class T, class Value>
compute_type<T> to_compute_type(const Value& value, [[maybe_unused]] const char* name) {
  if constexpr (std::integral<T> && std::floating_point<Value>) detail::exactly<T>(value, name);
  // NOLINTNEXTLINE(bugprone-signed-char-misuse): a number, whose sign should extend
  return static_cast<compute_type<T>>(static_cast<T>(value));
}

/// One number, as a source that borrows this.
template <class C>
struct repeated {
  C value;
  operator source<C>() const { return {{&value, 0}}; }
};

/// What reads a range, or one number, as T. Throws unless a range has `size` elements.
template <class T, class A>
auto reader_of(A& a, const char* name, [[maybe_unused]] std::size_t size) {
  if constexpr (input_array<A>) {
    if (span_of(a).size() != size) refuse_size(name, span_of(a).size(), size);
    return reader<T, compute_type<T>, begin_t<A>>{detail::begin_of(a)};
  } else {
    return repeated<compute_type<T>>{to_compute_type<T>(a, name)};
  }
}

/// What writes T to `y`. Throws unless that has `size` elements, and each input is apart from it
/// or the same.
template <class T, class Y, class... Inputs>
auto writer_of(Y& y, std::size_t size, Inputs&... inputs) {
  using iterator = begin_t<Y>;
  if (span_of(y).size() != size) refuse_size("the output", span_of(y).size(), size);
  writer<T, compute_type<T>, iterator> to{detail::begin_of(y)};
  const auto check = [&]<class In>([[maybe_unused]] In& in) {
    if constexpr (input_array<In>) {  // a view may look its values up by those of `y`
      to.in_place |= check_same_start_or_apart(in, y) || !has_footprint<iterator> ||
                     !has_footprint<begin_t<In>>;
    }
  };
  (check(inputs), ...);
  return to;
}

/// The last value of the recurrence from 0, rounded to Result.
template <supported Result, class A, class B>
Result last_value(threads limit, A& a, const char* name_of_a, B& b) {
  const auto solve_in = [&]<class T>(T) {
    const std::size_t n = std::ranges::size(b);
    const auto from_a = recurrence::reader_of<T>(a, name_of_a, n);
    const auto from_b = recurrence::reader_of<T>(b, "b", n);
    return static_cast<Result>(solve<compute_type<T>>(limit, {from_a, from_b, {}, n, {}}));
  };
  return recurrence::in_type_for<common_element_t<Result, A, B>>(solve_in, a);
}

}  // namespace upsweep::detail::recurrence
