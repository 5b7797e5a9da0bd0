// What an operator is, and what algorithms may assume of it on a type.
//
// An operator lifts each element to a partial, combines two partials, and lowers a partial to an
// output. Most need only the combine, `op(a, b)`. The other two are optional static members:
//   lift(x) or lift(x, index)  the index counts from the start of the array, slice or segment
//   lower(partial)
// An adaptor has no combine of its own: it says `using combines_as = Op`, and holds an `Op op`.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <upsweep/detail/numbers.hpp>
#include <upsweep/elements/traits.hpp>
#include <upsweep/order/any.hpp>
#include <upsweep/order/tiled.hpp>

namespace upsweep {

/// `op(a, b)` takes two values of T and gives one. Associativity is the caller's promise.
template <class Op, class T>
concept operator_on = std::copy_constructible<Op> && requires(const Op& op, const T& value) {
  static_cast<T>(op(value, value));
};

/// Specialise this to describe an operator on partials of T. Every member is optional:
///   static constexpr bool exact;        // no grouping changes the result; see exact_on
///   static constexpr bool commutative;  // op(a, b) has the bits of op(b, a)
///   static T identity();
///   static T inverse(const T&);         // op(inverse(a), a) is the identity, up to rounding
/// An operator of the catalogue is defined on the types for which it has an identity. It may add:
///   static constexpr bool wraps;    // on integers, blind to sign and to higher bits
///   static constexpr bool grows;    // totals outgrow the elements, so integers default to 64 bits
///   static constexpr bool selects;  // the result is an operand, chosen by their order
///   static constexpr bool locates;  // the output is the index of such an operand, or -1 of none
///   static constexpr bool costly;   // its scan takes some ten times as long as a copy
///   using order_type;               // its grouping where it rounds, in place of order::tiled
template <class Op, class T>
struct operator_traits {};

/// An operator that does not round, so that any grouping will do. Made by exact().
template <class Op>
struct exact_operator {
  Op op;

  UPSWEEP_ANY_CALLEE
  template <class A, class B>
  UPSWEEP_HOST_DEVICE constexpr auto operator()(A&& a, B&& b) const
      -> decltype(op(static_cast<A&&>(a), static_cast<B&&>(b))) {
    return op(static_cast<A&&>(a), static_cast<B&&>(b));
  }
};

/// Declares that `op` does not round, which lets each back end pick its fastest grouping.
template <class Op>
constexpr exact_operator<Op> exact(Op op) {
  return {std::move(op)};
}

namespace detail {

template <class Op>
inline constexpr bool declared_exact = false;
template <class Op>
inline constexpr bool declared_exact<exact_operator<Op>> = true;

template <class Op>
concept adaptor = requires {
  typename Op::combines_as;
};

/// The part of `op` that combines.
template <class Op>
constexpr auto combine_of(Op op) {
  if constexpr (adaptor<Op>) {
    return detail::combine_of(std::move(op.op));
  } else if constexpr (declared_exact<Op>) {
    return upsweep::exact(detail::combine_of(std::move(op.op)));
  } else {
    return op;
  }
}

template <class Op>
using combine_t = decltype(detail::combine_of(std::declval<Op>()));

/// Gives, as `type`, upsweep's own operator for a standard function object.
template <template <class> class Standard>
struct own_operator {};

/// The same for Op on the number T, if it takes any type or names T.
template <class Op, class T>
struct stands_for {};
template <template <class> class Standard, class Operand, class T>
requires one_of<Operand, void, T>
struct stands_for<Standard<Operand>, T> : own_operator<Standard> {
};

template <class Op, class T>
concept has_own_order = requires {
  typename operator_traits<Op, T>::order_type;
};

template <class Op, class T>
concept known_exact = operator_traits<Op, T>::exact;

template <class T>
concept discrete = any_integer<T> || std::is_enum_v<T> || std::is_pointer_v<T>;

/// Op has no value to round: it makes an integer, an enumerator or a pointer of two such.
template <class Op, class T>
concept stays_discrete = discrete<T> &&
    discrete<std::remove_cvref_t<std::invoke_result_t<const Op&, const T&, const T&>>>;

template <class Traits>
concept states_exactness = requires {
  Traits::exact;
};

}  // namespace detail

/// The combine of `op` on T: upsweep's own where that is `std::plus<>` or a relative on numbers.
template <class T, class Op>
constexpr auto canonical(Op op) {
  if constexpr (!std::same_as<detail::combine_t<Op>, Op>) {
    return upsweep::canonical<T>(detail::combine_of(std::move(op)));
  } else if constexpr (!detail::scalar<T>) {
    return op;
  } else if constexpr (detail::declared_exact<Op>) {
    // A kernel of the operator's own is as fast as any other grouping.
    using Inner = decltype(upsweep::canonical<T>(op.op));
    if constexpr (detail::has_own_order<Inner, T> || detail::known_exact<Inner, T>) {
      return upsweep::canonical<T>(std::move(op.op));
    } else {
      return op;
    }
  } else if constexpr (requires { typename detail::stands_for<Op, T>::type; }) {
    return typename detail::stands_for<Op, T>::type{};
  } else {
    return op;
  }
}

template <class Op, class T>
using canonical_t = decltype(upsweep::canonical<T>(std::declval<Op>()));

template <class Op, class T>
using traits_of = operator_traits<canonical_t<Op, T>, T>;

template <class Op, class T>
struct operator_traits<exact_operator<Op>, T> : traits_of<Op, T> {
  static constexpr bool exact = true;
};

/// No grouping changes the result. Unless its traits say otherwise, that holds for any operator on
/// integers, enums or pointers, since it is associative.
template <class Op, class T>
concept exact_on = traits_of<Op, T>::exact ||
    (!detail::states_exactness<traits_of<Op, T>> && detail::stays_discrete<canonical_t<Op, T>, T>);

template <class Op, class T>
concept commutative_on = traits_of<Op, T>::commutative;

template <class Op, class T>
concept has_identity = requires {
  traits_of<Op, T>::identity();
};

template <class Op, class T>
concept has_inverse = requires(const T& value) {
  traits_of<Op, T>::inverse(value);
};

namespace detail {

template <class Op, class T>
concept wraps = integer<T> && traits_of<Op, T>::wraps;

template <class Op, class T>
concept grows = traits_of<Op, T>::grows;

template <class Op, class T>
concept selects = traits_of<Op, T>::selects;

template <class Op, class T>
concept locates = traits_of<Op, T>::locates;

template <class Op, class T>
concept costly = traits_of<Op, T>::costly;

template <class Op, class T, class... Options>
concept acts_as = one_of<canonical_t<Op, T>, Options...>;

}  // namespace detail

namespace order {

/// The order in which `op`, a canonical operator, combines values of T.
template <class T, class Op>
constexpr auto choose([[maybe_unused]] Op op) {
  if constexpr (exact_on<Op, T>) {
    return any<T, Op>{{std::move(op)}};
  } else if constexpr (detail::has_own_order<Op, T>) {
    return typename operator_traits<Op, T>::order_type{};
  } else {
    return tiled<plain_algebra<T, Op>>{{std::move(op)}};
  }
}

template <class T, class Op>
using order_of = decltype(order::choose<T>(std::declval<canonical_t<Op, T>>()));

}  // namespace order
}  // namespace upsweep
