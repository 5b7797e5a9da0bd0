// The floating-point mode in which an operator runs.
#pragma once

#include <type_traits>

#include <upsweep/detail/simd/ieee_scope.hpp>
#include <upsweep/detail/simd/long_double_scope.hpp>
#include <upsweep/operators/catalogue.hpp>

namespace upsweep::detail {

struct no_scope {};

/// The C library's `long double` functions may work on doubles too.
struct both_scopes : simd::ieee_scope, simd::long_double_scope {};

/// Of a partial that is no number, the alignment alone can tell.
template <class T>
inline constexpr bool may_hold_long_double = std::same_as<part_t<T>, long double> ||
                                             (!scalar<T> && alignof(T) >= alignof(long double));

/// What a thread holds while it computes in T: the standard mode, and its own flags kept.
template <class T>
using arithmetic_scope =
    std::conditional_t<std::integral<T> && sizeof(T) <= 8, no_scope,
                       std::conditional_t<may_hold_long_double<T>, both_scopes, simd::ieee_scope>>;

/// That for an operator of the catalogue on its own types. Any other runs in the user's mode.
template <class Op, class T>
using scope_for =
    std::conditional_t<builtin_operator<canonical_t<Op, T>> &&
                           (scalar<T> || catalogued<T> || lowers<canonical_t<Op, T>, T>),
                       arithmetic_scope<T>, no_scope>;

}  // namespace upsweep::detail
