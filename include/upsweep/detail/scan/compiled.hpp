// The scans that live in the compiled library, out of reach of the caller's compiler flags.
#pragma once

#include <algorithm>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

#include <upsweep/detail/scan/arrays.hpp>
#include <upsweep/order/accumulator.hpp>
#include <upsweep/parallel/threads.hpp>

/// X(Op, C) for each operator of the catalogue and each compute type, for explicit instantiation.
/// Only the pairs that has_kernel admits have any code.
#define UPSWEEP_KERNELS(X) UPSWEEP_OPERATORS(UPSWEEP_COMPUTE_TYPES, X)
// clang-format off
#define UPSWEEP_COMPUTE_TYPES(X, Op, ...) \
  X(Op, std::uint32_t) X(Op, std::uint64_t) X(Op, std::int32_t) X(Op, std::int64_t) \
  X(Op, float) X(Op, double) X(Op, std::complex<float>) X(Op, std::complex<double>)
// clang-format on

namespace upsweep::detail {

template <class Op, class T>
auto compute_type_for() {
  if constexpr (wraps<Op, T> || (integer<T> && selects<Op, T>)) {
    constexpr std::size_t bytes = std::max<std::size_t>(sizeof(T), 4);
    return std::type_identity<integer_of<bytes, std::is_signed_v<T> && !wraps<Op, T>>>();
  } else {
    return std::type_identity<fixed_t<typename order::order_of<T, Op>::value_type>>();
  }
}

/// The type in which the kernels compute Op on T.
template <class Op, class T>
using compute_t = typename decltype(compute_type_for<Op, T>())::type;

#define UPSWEEP_LIST(unused, C) , C
template <class T>
inline constexpr bool is_compute_type = one_of<T UPSWEEP_COMPUTE_TYPES(UPSWEEP_LIST, , )>;
#undef UPSWEEP_LIST

/// Op's combine on T is compiled.
template <class Op, class T>
concept compiled_on =
    number<T> && sizeof(part_t<T>) <= 8 &&
    builtin_operator<canonical_t<Op, T>>&& has_identity<Op, T>&& is_compute_type<compute_t<Op, T>>;

/// Op is canonical, and C is what it is computed in.
template <class Op, class C>
concept has_kernel =
    compiled_on<Op, C> && std::same_as<canonical_t<Op, C>, Op> && std::same_as<compute_t<Op, C>, C>;

template <class Op, class C, bool = has_kernel<Op, C>>
struct compiled {};

/// The calls are those of generic_backend.
template <class Op, class C>
struct compiled<Op, C, true> {
  using state_type = order::accumulator<order::order_of<C, Op>>;
  using partial_type = typename state_type::partial_type;

  static state_type start(const C* init);
  static void scan(threads limit, state_type& state, const source<C>& in, const sink<C>& out,
                   std::size_t n, bool exclusive, std::size_t whole);
  static void fold(threads limit, state_type& state, const source<C>& in, std::size_t n,
                   std::vector<partial_type>* totals);
};

// No call of up to this many elements has a second thread or an interruption point.
inline constexpr std::size_t short_call = 2 * order::tile_size;

/// The kernels take elements of E as they are.
template <class Op, class E>
concept has_whole_array = compiled_on<Op, E> && has_kernel<Op, compute_t<Op, E>> &&
    (!integer<E> || std::same_as<compute_t<Op, E>, E>);

template <class Op, class E, bool = has_whole_array<Op, E>>
struct whole_array {};

/// start() and scan() or fold() in one call, with less overhead on short arrays. The `step`
/// is 1 or -1. An exclusive scan needs an `init`, and a reduction an element.
template <class Op, class E>
struct whole_array<Op, E, true> {
  static void scan(threads limit, const E* in, E* out, std::size_t n, const E* init,
                   std::ptrdiff_t step, bool exclusive);
  static void reduce(threads limit, const E* in, E& total, std::size_t n, const E* init,
                     std::ptrdiff_t step);
};

}  // namespace upsweep::detail
