// From an element to a partial, and from a partial to an output. Every front reads through lift()
// and writes through lower(), which for most operators and types are plain casts.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <upsweep/operators/traits.hpp>

namespace upsweep::detail {

template <class Op>
struct bare : std::type_identity<Op> {};
template <class Op>
struct bare<exact_operator<Op>> : bare<Op> {};
// A data member of either name is the operator's own business.
template <class Op>
requires std::is_member_object_pointer_v<decltype(&Op::lift)> ||
    std::is_member_object_pointer_v<decltype(&Op::lower)>
struct bare<Op> : std::type_identity<void> {
};

/// Where Op's lift and lower are, if it has any.
template <class Op>
using bare_t = typename bare<std::remove_const_t<Op>>::type;

template <class Op, class E>
concept lifts_by_index = requires(const widened_t<E>& x, std::uint64_t index) {
  bare_t<Op>::lift(x, index);
};

template <class Op, class E>
concept lifts = lifts_by_index<Op, E> || requires(const widened_t<E>& x) {
  bare_t<Op>::lift(x);
};

template <class Op, class Partial>
concept lowers = requires(const Partial& partial) {
  bare_t<Op>::lower(partial);
};

/// Op's own lift of `x`, or else `x`.
UPSWEEP_ANY_CALLEE
template <class Op, class E>
UPSWEEP_HOST_DEVICE constexpr auto lifted(const E& x, [[maybe_unused]] std::uint64_t index) {
  if constexpr (lifts_by_index<Op, E>) {
    return bare_t<Op>::lift(static_cast<const widened_t<E>&>(x), index);
  } else if constexpr (lifts<Op, E>) {
    return bare_t<Op>::lift(static_cast<const widened_t<E>&>(x));
  } else {
    return static_cast<widened_t<E>>(x);
  }
}

template <class Op, class E, bool = lifts<Op, E>>
struct partial_of : std::type_identity<widened_t<E>> {};
template <class Op, class E>
struct partial_of<Op, E, true>
    : std::type_identity<decltype(detail::lifted<Op>(std::declval<const E&>(), 0))> {};

/// What Op makes of an element of E, and combines.
template <class Op, class E>
using partial_t = typename partial_of<Op, E>::type;

template <class Op, class E, class Partial = partial_t<Op, E>, bool = lowers<Op, Partial>>
struct output_of_operator : std::conditional<std::same_as<Partial, widened_t<E>>, E, Partial> {};
template <class Op, class E, class Partial>
struct output_of_operator<Op, E, Partial, true>
    : std::type_identity<decltype(bare_t<Op>::lower(std::declval<const Partial&>()))> {};

/// What Op gives for elements of E: E itself, unless its lift or lower changes the type.
template <class Op, class E>
using output_t = typename output_of_operator<Op, E>::type;

/// Element number `index` as a partial of T. A lift that keeps the type is applied in T, if it
/// takes one.
UPSWEEP_ANY_CALLEE
template <class T, class Op, class Reference>
UPSWEEP_HOST_DEVICE constexpr T lift(Reference&& x, [[maybe_unused]] std::uint64_t index) {
  using E = std::remove_cvref_t<Reference>;
  if constexpr (!lifts<Op, E>) {
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): a number, whose sign should extend
    return static_cast<T>(static_cast<Reference&&>(x));
  } else if constexpr (std::same_as<partial_t<Op, E>, widened_t<E>> && lifts<Op, T>) {
    return static_cast<T>(detail::lifted<Op>(static_cast<T>(x), index));
  } else {
    return static_cast<T>(detail::lifted<Op>(x, index));
  }
}

/// Op's lower makes something that an output of Out can hold. If not, Out is given the partial.
template <class Op, class Partial, class Out>
concept lowers_to = requires(const Partial& partial) {
  { bare_t<Op>::lower(partial) } -> converts_to<Out>;
};

/// The output of Out for `partial`.
UPSWEEP_ANY_CALLEE
template <class Out, class Op, class Partial>
UPSWEEP_HOST_DEVICE constexpr Out lower(Partial partial) {
  if constexpr (lowers_to<Op, Partial, Out>) {
    return static_cast<Out>(bare_t<Op>::lower(partial));
  } else {
    return static_cast<Out>(static_cast<Partial&&>(partial));
  }
}

/// Op takes values of T as they are: it has no lift or lower, and T is not stored narrow.
template <class Op, class T>
concept combines_as_stored =
    !lifts<Op, T> && !lowers<Op, T> && !stored_narrow<T> && operator_on<Op, T>;

/// Op with neither lift nor lower, for values that are partials already.
template <class Op>
struct combine_only {
  using combines_as = Op;
  Op op;
};

}  // namespace upsweep::detail
