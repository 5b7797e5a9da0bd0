// The two-pass tree. The up-sweep sums pairs. The down-sweep hands each left child the prefix of
// its parent, and each right child that plus the left sum. A last level adds each input to the
// prefix before it. A tree node lives on the scratch wire of its last leaf.
#pragma once

#include <algorithm>

#include "networks/rule.hpp"

namespace upsweep::networks {

class two_pass final : public rule {
 public:
  using rule::rule;

  std::size_t wires() const override { return n < 2 ? n : 2 * n; }
  std::size_t levels() const override { return n < 2 ? 0 : 2 * height() + 1; }
  std::size_t step_count(std::size_t level) const override {
    if (level == 0) return n;
    if (level < height()) return parents(level);
    return level < 2 * height() ? 2 * parents(mirrored(level)) : n - 1;
  }
  step step_at(std::size_t level, std::size_t k) const override {
    if (level == 0) return {n + k, k % 2 == 1 ? k - 1 : absent, k};
    if (level < height()) return extend(right_child(level, k), left_child(level, k));
    if (level == 2 * height()) return extend(k + 1, n + k + 1);
    const std::size_t left = left_child(mirrored(level), k / 2);
    const std::size_t right = right_child(mirrored(level), k / 2);
    const std::size_t prefix = k / 2 == 0 ? absent : right;  // nothing precedes the first node
    return k % 2 == 0 ? step{left, prefix, absent} : step{right, prefix, left};
  }
  sweep sweep_of(std::size_t level) const override {
    return level < height() ? sweep::up : sweep::down;
  }
  bool needs_buffer(std::size_t level) const override {
    return level >= height() && level < 2 * height();
  }
  bool only_extends() const override { return false; }

 private:
  std::size_t height() const { return ceil_log2(n); }
  std::size_t mirrored(std::size_t level) const { return 2 * height() - 1 - level; }

  // Of the nodes that have two children, the left one with 2^row leaves:
  std::size_t parents(std::size_t row) const { return (n - 1 + power_of_two(row)) >> (row + 1); }
  std::size_t left_child(std::size_t row, std::size_t k) const {
    return n + ((2 * k + 1) << row) - 1;
  }
  std::size_t right_child(std::size_t row, std::size_t k) const {
    return n + std::min((2 * k + 2) << row, n) - 1;
  }
};

}  // namespace upsweep::networks
