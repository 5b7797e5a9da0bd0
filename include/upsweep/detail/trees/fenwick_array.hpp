// The classic Fenwick tree: n nodes, which are the wires of Brent-Kung after its up-sweep.
#pragma once

#include <bit>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include <upsweep/networks/sweeps.hpp>
#include <upsweep/trees/common.hpp>
#include <upsweep/trees/node_vector.hpp>

namespace upsweep::detail {

/// Node k - 1 combines values [k & (k - 1), k). Updating a node in place is right only for an
/// exact, commutative operator. fenwick_tree documents the calls and says which need an inverse.
template <class T, class Op>
class fenwick_array {
 public:
  explicit fenwick_array(Op op) : op_(canonical<T>(std::move(op))) {}

  fenwick_array(std::size_t n, Op op)
      : nodes_(n, traits_of<Op, T>::identity()), op_(canonical<T>(std::move(op))) {}

  template <class Values>
  fenwick_array(threads limit, const Values& values, Op op) : fenwick_array(std::move(op)) {
    if constexpr (plain_node<T>) {
      nodes_.resize(std::ranges::size(values));
      load_and_sweep_up(limit, std::span(nodes_), op_, [&](std::size_t first, std::size_t last) {
        load_values(values, first, last, nodes_.data() + first);
      });
    } else {
      append_values(values, nodes_);
      up_sweep(limit, nodes_, op_);
    }
  }

  std::size_t size() const { return nodes_.size(); }
  std::span<const T> nodes() const { return nodes_; }

  void add(std::size_t i, const T delta) {
    const std::size_t n = size();
    check_index(i, n);
    T* const nodes = nodes_.data();
    for (; i < n; i |= i + 1) nodes[i] = combine(nodes[i], delta);
  }

  void set(std::size_t i, const T& value) { add(i, without(value, get(i))); }

  void append(T value) {
    const std::size_t first = size() & (size() + 1);
    for (std::size_t k = size(); k > first; k &= k - 1) value = combine(nodes_[k - 1], value);
    nodes_.push_back(std::move(value));
  }

  void truncate(std::size_t n) noexcept { keep_first(nodes_, n); }

  T prefix(std::size_t k) const {
    check_range(0, k, size());
    if (k == 0) return empty_query<Op, T>();
    T sum = nodes_[k - 1];
    while ((k &= k - 1) != 0) sum = combine(nodes_[k - 1], sum);
    return sum;
  }

  T range(std::size_t first, std::size_t last) const {
    check_range(first, last, size());
    if (first == last) return empty_query<Op, T>();
    // The two walks stop where they meet: the rest would cancel.
    T sum = nodes_[last - 1];
    for (last &= last - 1; last > first; last &= last - 1) sum = combine(nodes_[last - 1], sum);
    for (; first > last; first &= first - 1) sum = without(sum, nodes_[first - 1]);
    return sum;
  }

  T get(std::size_t i) const {
    check_index(i, size());
    return range(i, i + 1);
  }

  std::vector<T> values() const {
    std::vector<T> all;
    all.reserve(size());
    while (all.size() < size()) all.push_back(get(all.size()));
    return all;
  }

  std::size_t upper_bound(const T& mass) const {
    if (size() == 0) return 0;
    // The nodes at powers of two are whole prefixes, so the search needs no identity to start.
    std::size_t count = std::bit_floor(size());
    while (count > 0 && mass < nodes_[count - 1]) count /= 2;
    if (count == 0) return 0;
    T sum = nodes_[count - 1];
    for (std::size_t reach = count / 2; reach > 0; reach /= 2) {
      if (count + reach > size()) continue;
      T next = combine(sum, nodes_[count + reach - 1]);
      if (mass < next) continue;
      sum = std::move(next);
      count += reach;
    }
    return count;
  }

  node_vector<T> into_scan(threads limit) && {
    node_vector<T> wires = std::move(nodes_);
    down_sweep(limit, wires, op_);
    return wires;
  }

 private:
  T combine(const T& a, const T& b) const { return static_cast<T>(op_(a, b)); }
  T without(const T& whole, const T& part) const {
    return combine(traits_of<Op, T>::inverse(part), whole);
  }

  node_vector<T> nodes_;
  [[no_unique_address]] canonical_t<Op, T> op_;
};

}  // namespace upsweep::detail
