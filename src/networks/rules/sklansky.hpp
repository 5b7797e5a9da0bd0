// Sklansky: the first half of each block hands its total to all of the second half.
// Depth log n, and (n / 2) log n operations.
#pragma once

#include <algorithm>

#include "networks/rule.hpp"

namespace upsweep::networks {

class sklansky final : public rule {
 public:
  using rule::rule;

  std::size_t levels() const override { return ceil_log2(n); }
  std::size_t step_count(std::size_t level) const override {
    const std::size_t half = power_of_two(level);
    return n / (2 * half) * half + std::max(n % (2 * half), half) - half;
  }
  step step_at(std::size_t level, std::size_t k) const override {
    const std::size_t half = power_of_two(level);
    const std::size_t middle = (k >> level) * 2 * half + half;
    return extend(middle + (k & (half - 1)), middle - 1);
  }
};

}  // namespace upsweep::networks
