// Kogge-Stone: every wire reaches back 1, 2, 4, ... Depth log n, and n log n - n + 1 operations.
#pragma once

#include "networks/rule.hpp"

namespace upsweep::networks {

class kogge_stone final : public rule {
 public:
  using rule::rule;

  std::size_t levels() const override { return ceil_log2(n); }
  std::size_t step_count(std::size_t level) const override { return n - power_of_two(level); }
  step step_at(std::size_t level, std::size_t k) const override {
    return extend(k + power_of_two(level), k);
  }
  bool needs_buffer(std::size_t) const override { return true; }
};

}  // namespace upsweep::networks
