// What can be wrong with the arguments of a sort, and how to say so.
#pragma once

#include <concepts>
#include <ranges>

#include <upsweep/algorithms/sort_types.hpp>
#include <upsweep/detail/mistakes/explain.hpp>

namespace upsweep::detail {

template <class A>
concept order_argument = is<A, absent> || std::convertible_to<A, sort_order>;

/// Of the last two arguments, an order is not the last, or something else stands in its place.
template <class P, class Q>
concept wrong_order = (order_argument<P> ? !is<Q, absent> : is<P, bool> || !order_argument<Q>);

/// What is wrong with the keys that P, which may be no projection, makes of the range X.
template <class X, class P>
constexpr mistake in_keys() {
  using element = std::ranges::range_reference_t<X>;
  if constexpr (order_argument<P>) {
    return radix_key<std::ranges::range_value_t<X>> ? mistake::none : mistake::key_type;
  } else if constexpr (std::invocable<const std::decay_t<P>&, element>) {
    return radix_key<projected_t<X, std::decay_t<P>>> ? mistake::none : mistake::key_type;
  } else {
    return std::invocable<P&, element, element> ? mistake::comparison : mistake::projection;
  }
}

/// (keys, [values]) or (records, projection).
struct sort_call {
  template <class X, class P, class Q, class...>
  static constexpr mistake check() {
    if constexpr (!input_array<X>) {
      return in_range<X>();
    } else if constexpr (wrong_order<P, Q>) {
      return mistake::order;
    } else if constexpr (!output_array<X> || (input_array<P> && !output_array<P>)) {
      return mistake::const_keys;
    } else if constexpr (input_array<P>) {
      return reversed_alike<X, P> ? in_keys<X, absent>() : mistake::reversed_alone;
    } else if constexpr (array_argument<P> || iterator_argument<P>) {
      return in_range<P>();
    } else {
      return in_keys<X, P>();
    }
  }
};

/// (x, indices, [projection]).
struct argsort_call {
  template <class X, class Indices, class P, class Q = absent, class...>
  static constexpr mistake check() {
    if constexpr (!input_array<X>) {
      return in_range<X>();
    } else if constexpr (!index_output<Indices>) {
      return mistake::index_type;
    } else if constexpr (wrong_order<P, Q>) {
      return mistake::order;
    } else {
      return in_keys<X, P>();
    }
  }
};

}  // namespace upsweep::detail

#define UPSWEEP_EXPLAIN_SORT(name, Call)                                                         \
  UPSWEEP_EXPLAIN(name, Call, iterators,                                                         \
                  "a sort takes whole ranges, not iterators: pass the container or a std::span") \
  UPSWEEP_EXPLAIN(name, Call, policy,                                                            \
                  "a sort takes no execution policy: leave it out, or pass upsweep::threads(n)") \
  UPSWEEP_EXPLAIN(name, Call, late_threads, "threads(n) must be the first argument")             \
  UPSWEEP_EXPLAIN(name, Call, not_random_access,                                                 \
                  "a sort needs ranges with a size and random access, which a list lacks")       \
  UPSWEEP_EXPLAIN(name, Call, not_flat,                                                          \
                  "a sort takes flat ranges: pass a row, a column or a std::span")               \
  UPSWEEP_EXPLAIN(name, Call, order,                                                             \
                  "the order comes last, and is upsweep::ascending or upsweep::descending")      \
  UPSWEEP_EXPLAIN(name, Call, key_type,                                                          \
                  "this key cannot be sorted: it must be an integer of up to 64 bits, an enum, " \
                  "a float or a double. Sort records by a projection, such as &record::key")     \
  UPSWEEP_EXPLAIN(name, Call, comparison,                                                        \
                  "a radix sort takes no comparison: pass a projection from one element to its " \
                  "key, and upsweep::descending for the reverse order")                          \
  UPSWEEP_EXPLAIN(name, Call, projection,                                                        \
                  "the projection must be callable as const with one element, as &record::key is")
