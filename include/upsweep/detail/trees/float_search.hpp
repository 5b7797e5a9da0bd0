// Makes a float tree's search agree with its prefix(). A search subtracts from the top down and
// prefix() adds from the bottom up, so the two round differently near the edge of an item.
#pragma once

#include <concepts>
#include <cstddef>
#include <limits>

#include <upsweep/detail/parallel/function_ref.hpp>

namespace upsweep::detail {

/// The mass that a search subtracts from. For one so extreme that this could raise a floating-point
/// exception, it is 0, which is never clear of the edges, so that prefix() decides.
template <class T>
T guiding_mass(T mass) {
  if constexpr (std::floating_point<T>) {
    using limits = std::numeric_limits<T>;
    if (!(mass >= limits::min() / limits::epsilon() && mass <= limits::max())) return 0;
  }
  return mass;
}

/// Whether `mass` lies too far inside an item for rounding to matter, being `below` past its start
/// and `above` short of its end. Each way of summing a path of `terms` nodes is off by at most
/// terms * mass * epsilon / 2; the margin is twice their total.
template <class T>
bool clear_of_edges(T mass, T below, T above, std::size_t terms) {
  const T margin = mass * (static_cast<T>(2 * terms + 2) * std::numeric_limits<T>::epsilon());
  return below > margin && above > margin;
}

/// The least i in [0, n) for which `exceeds(i)`, or n, searching outwards from `guess` <= n.
/// O(log distance) calls.
std::size_t search_from(std::size_t guess, std::size_t n, function_ref<bool(std::size_t)> exceeds);

}  // namespace upsweep::detail
