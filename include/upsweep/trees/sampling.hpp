// Drawing an index at random, with a tree's values as the weights.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <random>

#include <upsweep/detail/trees/batches.hpp>

namespace upsweep {

/// Index i with probability get(i) / total(), and never one of weight zero. Weights must not be
/// negative. Throws std::invalid_argument unless their total is positive, finite and fits their
/// type. One search; the first draw from a tree of integers also reads them all.
template <class Tree, std::uniform_random_bit_generator Generator>
[[nodiscard]] std::size_t weighted_index(const Tree& weights, Generator& generator) {
  using T = typename Tree::value_type;
  const T total = total_weight(weights);
  detail::check_total_weight(total);
  if constexpr (std::integral<T>) {
    std::uniform_int_distribution<std::uint64_t> below_total(0, total - 1);
    return weights.upper_bound(static_cast<T>(below_total(generator)));
  } else {
    // Rounding can give the total itself, which belongs to no item.
    std::uniform_real_distribution<T> up_to_total(0, total);
    T mass = up_to_total(generator);
    while (mass >= total) mass = up_to_total(generator);
    const std::size_t index = weights.upper_bound(mass);
    if (index == weights.size()) detail::refuse_negative_weight();
    return index;
  }
}

}  // namespace upsweep
