// The structures that people write by hand, with no bounds checks.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace upsweep::bench {

template <class Vector>
class textbook_fenwick {
 public:
  explicit textbook_fenwick(std::size_t n) : nodes_(n + 1, 0) {}

  void add(std::size_t i, std::int64_t delta) {
    const std::size_t end = nodes_.size();
    for (++i; i < end; i += i & -i) nodes_[i] += delta;
  }

  std::int64_t prefix(std::size_t k) const {
    std::int64_t sum = 0;
    for (; k > 0; k &= k - 1) sum += nodes_[k];
    return sum;
  }

  std::size_t upper_bound(std::int64_t mass) const {
    std::size_t k = 0;
    for (std::size_t reach = std::bit_floor(nodes_.size()); reach > 0; reach /= 2) {
      if (k + reach < nodes_.size() && nodes_[k + reach] <= mass) mass -= nodes_[k += reach];
    }
    return k;
  }

 private:
  Vector nodes_;
};

/// The sum tree of replay buffers: a heap in which each node is the sum of its two children.
template <bool Branches>
class binary_sum_tree {
 public:
  explicit binary_sum_tree(const std::vector<double>& values)
      : leaves_(std::bit_ceil(values.size())), nodes_(2 * leaves_) {
    for (std::size_t i = 0; i < values.size(); ++i) nodes_[leaves_ + i] = values[i];
    for (std::size_t i = leaves_ - 1; i > 0; --i) nodes_[i] = nodes_[2 * i] + nodes_[2 * i + 1];
  }

  void set(std::size_t i, double value) {
    for (i += leaves_; i > 1; i /= 2) {
      nodes_[i] = value;
      value += nodes_[i ^ 1];
    }
    nodes_[1] = value;
  }

  double total() const { return nodes_[1]; }

  std::size_t upper_bound(double mass) const {
    std::size_t i = 1;
    while (i < leaves_) {
      i *= 2;
      const bool passes = nodes_[i] <= mass;
      if constexpr (Branches) {
        if (passes) mass -= nodes_[i++];
      } else {
        mass -= nodes_[i] * passes;
        i += passes;
      }
    }
    return i - leaves_;
  }

 private:
  std::size_t leaves_;
  std::vector<double> nodes_;
};

}  // namespace upsweep::bench
