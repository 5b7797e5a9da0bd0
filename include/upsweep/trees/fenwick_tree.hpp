// Prefix sums of data that changes.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <upsweep/detail/trees/batches.hpp>
#include <upsweep/detail/trees/fenwick_array.hpp>
#include <upsweep/trees/segment_tree.hpp>

namespace upsweep {

/// A node can take an update in place, so the tree needs only n of them.
template <class Op, class T>
concept updates_in_place = exact_on<Op, T> && commutative_on<Op, T>;

/// A single value can be read and replaced: the tree keeps it, or can undo the rest of its node.
/// For minima, maxima and integer products, use segment_tree.
template <class Op, class T>
concept recovers_values = !updates_in_place<Op, T> || has_inverse<Op, T>;

/// Holds n nodes where the operator is exact and commutative, as integer sums are. Otherwise it
/// holds 2n and recomputes each from its children, so float sums never drift, and never decrease
/// along non-negative values. A bad index throws std::out_of_range.
template <class T, operator_on<T> Op = plus>
class fenwick_tree : public detail::batched_calls<fenwick_tree<T, Op>, T, Op> {
  static_assert(!std::same_as<T, bool>, "store flags as std::uint8_t");

 public:
  using value_type = T;

  fenwick_tree() : fenwick_tree(Op{}) {}
  explicit fenwick_tree(Op op) : nodes_(std::move(op)) {}

  /// `n` copies of the identity.
  explicit fenwick_tree(std::size_t n, Op op = {}) requires has_identity<Op, T>
      : nodes_(n, std::move(op)) {}

  /// Builds by the up-sweep: O(n), in parallel.
  template <values_of<T> Values>
  fenwick_tree(threads limit, const Values& values, Op op = {})
      : nodes_(limit, values, std::move(op)) {}
  template <values_of<T> Values>
  explicit fenwick_tree(const Values& values, Op op = {})
      : nodes_(threads(), values, std::move(op)) {}
  fenwick_tree(std::initializer_list<T> values, Op op = {})
      : nodes_(threads(), values, std::move(op)) {}

  [[nodiscard]] std::size_t size() const { return nodes_.size(); }

  /// Value i becomes op(value i, delta). O(log n).
  void add(std::size_t i, const detail::delta_for<T, Op>& given) requires commutative_on<Op, T> {
    const T& delta = given;
    this->note_add(i, delta);
    nodes_.add(i, delta);
  }

  /// Replaces value i. O(log n).
  void set(std::size_t i, const detail::value_for<T>& given) requires recovers_values<Op, T> {
    const T& value = given;
    this->note_set(i, value);
    nodes_.set(i, value);
  }

  /// Adds a value at the end. Amortised O(1). If it throws, nothing changes.
  void append(detail::value_for<T> value) {
    nodes_.append(std::move(value));
    this->note_append();
  }

  /// Keeps the first n values, or all if there are fewer, which undoes appends. O(1) for each.
  void truncate(std::size_t n) noexcept {
    nodes_.truncate(n);
    this->note_loss();
  }

  /// Value i. O(log n), and O(1) on average.
  [[nodiscard]] T get(std::size_t i) const requires recovers_values<Op, T> { return nodes_.get(i); }

  /// A copy of the values. O(n).
  [[nodiscard]] std::vector<T> values() const requires recovers_values<Op, T> {
    return nodes_.values();
  }

  /// The first k values combined. O(log n). With no values to combine, this and range() give the
  /// identity, or throw std::invalid_argument if the operator has none.
  [[nodiscard]] T prefix(std::size_t k) const { return nodes_.prefix(k); }

  [[nodiscard]] T total() const { return prefix(size()); }

  /// Values [first, last) combined. O(log n). With no inverse, use segment_tree.
  [[nodiscard]] T range(std::size_t first, std::size_t last) const requires has_inverse<Op, T> {
    return nodes_.range(first, last);
  }

  /// The least i with prefix(i + 1) > mass, or size(). Prefixes must not decrease. O(log n).
  [[nodiscard]] std::size_t upper_bound(const detail::mass_for<T>& mass) const requires
      searchable_on<Op, T> {
    return detail::below_all(mass) ? 0 : nodes_.upper_bound(mass);
  }

  /// The Fenwick array: what up_sweep() makes of the values.
  [[nodiscard]] std::span<const T> nodes() const requires updates_in_place<Op, T> {
    return nodes_.nodes();
  }

  /// Every prefix at once, in the tree's own memory: by the down-sweep, or where the tree keeps
  /// its values by inclusive_scan(). Leaves the tree empty. O(n), in parallel.
  [[nodiscard]] node_vector<T> into_scan(threads limit = {}) && {
    this->note_loss();
    return std::move(nodes_).into_scan(limit);
  }

 private:
  std::conditional_t<updates_in_place<Op, T>, detail::fenwick_array<T, Op>, segment_tree<T, Op>>
      nodes_;
};

template <std::ranges::range Values, class Op = plus>
fenwick_tree(const Values&, Op = {}) -> fenwick_tree<std::ranges::range_value_t<Values>, Op>;
template <std::ranges::range Values, class Op = plus>
fenwick_tree(threads, const Values&, Op = {})
    -> fenwick_tree<std::ranges::range_value_t<Values>, Op>;

}  // namespace upsweep
