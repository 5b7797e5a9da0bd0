// Drawing an index at random, with a tree's values as the weights.
#pragma once

#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <random>
#include <stdexcept>

namespace upsweep {

/// Index i with probability get(i) / total(), and never one of weight zero. Weights must not be
/// negative. Throws std::invalid_argument unless their total is positive and finite. One search.
template <class Tree, std::uniform_random_bit_generator Generator>
[[nodiscard]] std::size_t weighted_index(const Tree& weights, Generator& generator) {
  using T = typename Tree::value_type;
  const T total = weights.total();
  if (!(total > 0) || !std::isfinite(total)) {
    throw std::invalid_argument("upsweep: sampling needs a positive, finite total weight");
  }
  if constexpr (std::integral<T>) {
    std::uniform_int_distribution<std::uint64_t> below_total(0, total - 1);
    return weights.upper_bound(static_cast<T>(below_total(generator)));
  } else {
    // Rounding can give the total itself, which belongs to no item.
    std::uniform_real_distribution<T> up_to_total(0, total);
    T mass = up_to_total(generator);
    while (mass >= total) mass = up_to_total(generator);
    return weights.upper_bound(mass);
  }
}

}  // namespace upsweep
