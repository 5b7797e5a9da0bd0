// Whole arrays to partials and back, for the collectives that combine element by element.
#pragma once

#include <cstddef>
#include <memory>

#include <upsweep/detail/operators/scope.hpp>
#include <upsweep/detail/scan/compiled.hpp>

namespace upsweep::detail {

/// An element's index is its rank, which is its place among those that it is combined with.
template <class Op, class E, class T>
void lift_array(const E* from, T* to, std::size_t n, int rank) {
  [[maybe_unused]] const scope_for<Op, T> scope;
  if constexpr (is_compute_type<T> && !lifts_by_index<Op, E>) {
    source<T>(reader<T, T, const E*, Op>{from}).copy(0, n, to);
  } else {
    for (std::size_t i = 0; i < n; ++i)
      std::construct_at(to + i, detail::lift<T, Op>(from[i], rank));
  }
}

template <class Op, class T, class Out>
void lower_array(const T* from, Out* to, std::size_t n) {
  [[maybe_unused]] const scope_for<Op, T> scope;
  if constexpr (is_compute_type<T>) {
    sink<T>(writer<T, T, Out*, Op>{to}).write(0, n, from);
  } else {
    for (std::size_t i = 0; i < n; ++i) std::construct_at(to + i, detail::lower<Out, Op>(from[i]));
  }
}

}  // namespace upsweep::detail
