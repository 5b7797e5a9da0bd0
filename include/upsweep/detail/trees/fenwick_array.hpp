// The classic Fenwick tree: n nodes, which are the wires of Brent-Kung after its up-sweep.
#pragma once

#include <bit>
#include <cstddef>
#include <span>
#include <utility>

#include <upsweep/detail/trees/segment_rows.hpp>

namespace upsweep::detail {

/// Node k - 1 combines values [k & (k - 1), k). Updating a node in place is right only for an
/// exact, commutative operator. basic_tree documents the calls, and checks their arguments.
template <class T, class Op>
class fenwick_array {
 public:
  static constexpr bool recovers_values = has_inverse<Op, T>;

  explicit fenwick_array(Op op) : op_(std::move(op)) {}
  fenwick_array(std::size_t n, Op op, const T& identity)
      : nodes_(n, identity), op_(std::move(op)) {}

  template <class Values>
  fenwick_array(threads limit, const Values& values, Op op) : op_(std::move(op)) {
    if constexpr (plain_node<T>) {
      nodes_.resize(std::ranges::size(values));
      detail::sweep_up(limit, std::span(nodes_), op_, [&](std::size_t first, std::size_t last) {
        load_values(values, first, last, nodes_.data() + first);
      });
    } else {
      nodes_ = detail::loaded<T>(limit, values);
      detail::sweep_up(limit, std::span(nodes_), op_);
    }
  }

  T combine(const T& a, const T& b) const { return static_cast<T>(op_(a, b)); }
  std::size_t size() const { return nodes_.size(); }
  std::span<const T> nodes() const { return nodes_; }

  void add(std::size_t i, const T delta) {
    const std::size_t n = size();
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
    T sum = nodes_[k - 1];
    while ((k &= k - 1) != 0) sum = combine(nodes_[k - 1], sum);
    return sum;
  }

  T range(std::size_t first, std::size_t last) const {
    // The two walks stop where they meet: the rest would cancel.
    T sum = nodes_[last - 1];
    for (last &= last - 1; last > first; last &= last - 1) sum = combine(nodes_[last - 1], sum);
    for (; first > last; first &= first - 1) sum = without(sum, nodes_[first - 1]);
    return sum;
  }

  T get(std::size_t i) const { return range(i, i + 1); }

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
    detail::sweep_down(limit, std::span(wires), op_);
    return wires;
  }

 private:
  T without(const T& whole, const T& part) const {
    return combine(traits_of<Op, T>::inverse(part), whole);
  }

  node_vector<T> nodes_;
  [[no_unique_address]] Op op_;
};

/// A node can take an update in place, so the tree needs only n of them. That takes get() and set()
/// from an operator with no inverse, so its traits must ask for it.
template <class Op, class T>
concept updates_in_place = traits_of<Op, T>::exact && commutative_on<Op, T>;

template <class T, class Op>
using fenwick_nodes =
    std::conditional_t<updates_in_place<Op, T>, fenwick_array<T, Op>, segment_rows<T, Op>>;

}  // namespace upsweep::detail
