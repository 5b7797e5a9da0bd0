// The plain loop: depth n - 1, and n - 1 operations.
#pragma once

#include "networks/rule.hpp"

namespace upsweep::networks {

class serial final : public rule {
 public:
  using rule::rule;

  std::size_t levels() const override { return n == 0 ? 0 : n - 1; }
  std::size_t step_count(std::size_t) const override { return 1; }
  step step_at(std::size_t level, std::size_t) const override { return extend(level + 1, level); }
};

}  // namespace upsweep::networks
