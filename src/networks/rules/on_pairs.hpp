// Sums pairs, scans the pair sums with another network, then completes the wires between them.
// Around Kogge-Stone this is Han-Carlson, and around Sklansky it is Ladner-Fischer.
#pragma once

#include "networks/rule.hpp"

namespace upsweep::networks {

template <class Inner>
class on_pairs final : public rule {
 public:
  explicit on_pairs(std::size_t inputs) : rule(inputs), inner_(inputs / 2) {}

  std::size_t levels() const override { return n < 2 ? 0 : inner_.levels() + (n == 2 ? 1 : 2); }
  std::size_t step_count(std::size_t level) const override {
    if (is_inner(level)) return inner_.step_count(level - 1);
    return level == 0 ? n / 2 : (n - 1) / 2;
  }
  step step_at(std::size_t level, std::size_t k) const override {
    if (is_inner(level)) {
      const step pairs = inner_.step_at(level - 1, k);
      return extend(2 * pairs.wire + 1, 2 * pairs.left + 1);
    }
    return level == 0 ? extend(2 * k + 1, 2 * k) : extend(2 * k + 2, 2 * k + 1);
  }
  sweep sweep_of(std::size_t level) const override {
    return level <= inner_.levels() ? sweep::up : sweep::down;
  }
  bool needs_buffer(std::size_t level) const override {
    return is_inner(level) && inner_.needs_buffer(level - 1);
  }

 private:
  bool is_inner(std::size_t level) const { return level > 0 && level <= inner_.levels(); }

  Inner inner_;
};

}  // namespace upsweep::networks
