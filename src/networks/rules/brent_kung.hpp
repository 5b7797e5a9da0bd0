// Brent-Kung: an up-sweep that leaves the Fenwick array, then a down-sweep that completes each
// prefix from it. Depth 2 log n - 2, and 2n - 2 - log n operations.
#pragma once

#include "networks/rule.hpp"

namespace upsweep::networks {

class brent_kung final : public rule {
 public:
  using rule::rule;

  std::size_t levels() const override { return up_levels() + std::bit_width(n / 3); }
  std::size_t step_count(std::size_t level) const override {
    return (n - shift(level)) / (2 * reach(level));
  }
  step step_at(std::size_t level, std::size_t k) const override {
    const std::size_t wire = (k + 1) * 2 * reach(level) + shift(level) - 1;
    return extend(wire, wire - reach(level));
  }
  sweep sweep_of(std::size_t level) const override {
    return level < up_levels() ? sweep::up : sweep::down;
  }

 private:
  std::size_t up_levels() const { return floor_log2(n); }
  std::size_t reach(std::size_t level) const {
    return power_of_two(level < up_levels() ? level : levels() - 1 - level);
  }
  // Going up, steps land on the ends of blocks; going down, on their middles.
  std::size_t shift(std::size_t level) const { return level < up_levels() ? 0 : reach(level); }
};

}  // namespace upsweep::networks
