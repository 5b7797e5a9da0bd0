// Point updates and range queries under any associative operator.
#pragma once

#include <bit>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

#include <upsweep/detail/trees/batches.hpp>
#include <upsweep/detail/trees/float_search.hpp>
#include <upsweep/networks/sweeps.hpp>
#include <upsweep/scan/scan.hpp>
#include <upsweep/trees/node_vector.hpp>

namespace upsweep {

/// Keeps every sum of the up-sweep, 2n values, where a Fenwick array keeps only the left children.
/// A node is always recomputed from its children, so the operator needs no inverse, identity or
/// commutativity, and no result depends on earlier contents. A bad index throws std::out_of_range.
template <class T, operator_on<T> Op = plus>
class segment_tree : public detail::batched_calls<segment_tree<T, Op>, T, Op> {
  static_assert(!std::same_as<T, bool>, "store flags as std::uint8_t");

 public:
  using value_type = T;

  segment_tree() : segment_tree(Op{}) {}
  explicit segment_tree(Op op) : op_(canonical<T>(std::move(op))) {}

  /// `n` copies of the identity.
  explicit segment_tree(std::size_t n, Op op = {}) requires has_identity<Op, T>
      : segment_tree(std::move(op)) {
    for (; n > 0; n /= 2) rows_.emplace_back(n, traits_of<Op, T>::identity());
  }

  /// O(n), in parallel if T has a default constructor.
  template <values_of<T> Values>
  segment_tree(threads limit, const Values& values, Op op = {}) : segment_tree(std::move(op)) {
    if (std::ranges::size(values) == 0) return;
    load_leaves(limit, values);
    while (rows_.back().size() > 1) rows_.push_back(pair_sums(limit, rows_.back()));
  }
  template <values_of<T> Values>
  explicit segment_tree(const Values& values, Op op = {})
      : segment_tree(threads(), values, std::move(op)) {}
  segment_tree(std::initializer_list<T> values, Op op = {})
      : segment_tree(threads(), values, std::move(op)) {}

  // An assignment copies first, so that running out of memory changes nothing.
  segment_tree(const segment_tree&) = default;
  segment_tree& operator=(const segment_tree& other) requires std::movable<canonical_t<Op, T>> {
    return *this = segment_tree(other);
  }
  // NOLINTBEGIN(performance-noexcept-move-constructor): these throw only if the operator's do
  segment_tree(segment_tree&&) = default;
  segment_tree& operator=(segment_tree&&) = default;
  // NOLINTEND(performance-noexcept-move-constructor)

  [[nodiscard]] std::size_t size() const { return rows_.empty() ? 0 : rows_[0].size(); }

  /// Value i. O(1).
  [[nodiscard]] T get(std::size_t i) const {
    detail::check_index(i, size());
    return rows_[0][i];
  }

  /// A copy of the values. O(n).
  [[nodiscard]] std::vector<T> values() const {
    return rows_.empty() ? std::vector<T>() : std::vector<T>(rows_[0].begin(), rows_[0].end());
  }

  /// Replaces value i. O(log n). If the operator throws, the old value stays.
  void set(std::size_t i, detail::value_for<T> given) {
    T value = std::move(given);
    detail::check_index(i, size());
    this->note_set(i, value);
    if constexpr (detail::number<T> && detail::builtin_operator<canonical_t<Op, T>>) {
      // These commute and never throw, so the new node can stay in a register.
      auto row = rows_.begin();
      for (; (i | 1) < row->size(); i /= 2, ++row) {
        (*row)[i] = value;
        value = combine(value, (*row)[i ^ 1]);
      }
      (*row)[i] = value;
    } else {
      set_or_restore(i, std::move(value));
    }
  }

  /// Value i becomes op(value i, delta). O(log n).
  void add(std::size_t i, const detail::delta_for<T, Op>& delta) requires commutative_on<Op, T> {
    set(i, combine(get(i), delta));
  }

  /// Adds a value at the end. Amortised O(1). If it throws, nothing changes.
  void append(detail::value_for<T> given) {
    T value = std::move(given);
    std::size_t row = 0;
    try {
      for (;; ++row) {
        if (row == rows_.size()) rows_.emplace_back();
        node_vector<T>& nodes = rows_[row];
        const bool completes_pair = nodes.size() % 2 == 1;
        if (!completes_pair) {
          nodes.push_back(std::move(value));
          return this->note_append();
        }
        T parent = combine(nodes.back(), value);
        nodes.push_back(std::exchange(value, std::move(parent)));
      }
    } catch (...) {
      while (row > 0) rows_[--row].pop_back();
      throw;
    }
  }

  /// Keeps the first n values, or all if there are fewer, which undoes appends. O(1) for each.
  void truncate(std::size_t n) noexcept {
    for (node_vector<T>& row : rows_) detail::keep_first(row, std::exchange(n, n / 2));
    this->note_loss();
  }

  /// The first k values combined. O(log n). With no values to combine, this and range() give the
  /// identity, or throw std::invalid_argument if the operator has none.
  [[nodiscard]] T prefix(std::size_t k) const {
    detail::check_range(0, k, size());
    if (k == 0) return detail::empty_query<Op, T>();
    // Smallest node first. That is how the nodes themselves are grouped, which is why float sums
    // never decrease.
    T sum = fenwick_node(k);
    while ((k &= k - 1) != 0) sum = combine(fenwick_node(k), sum);
    return sum;
  }

  [[nodiscard]] T total() const { return prefix(size()); }

  /// Values [first, last) combined, from nodes inside that range alone. O(log n).
  [[nodiscard]] T range(std::size_t first, std::size_t last) const {
    detail::check_range(first, last, size());
    if (first == last) return detail::empty_query<Op, T>();
    if (first == 0) return prefix(last);
    const auto take_widest_node = [&](std::size_t& from) -> const T& {
      const int row = std::countr_zero(from | std::bit_floor(last - from));
      return rows_[row][std::exchange(from, from + (std::size_t{1} << row)) >> row];
    };
    T sum = take_widest_node(first);
    while (first < last) sum = combine(sum, take_widest_node(first));
    return sum;
  }

  /// The least i with prefix(i + 1) > mass, or size(). Prefixes must not decrease. O(log n).
  [[nodiscard]] std::size_t upper_bound(const detail::mass_for<T>& bound) const requires
      searchable_on<Op, T> {
    if (detail::below_all(bound)) return 0;
    const T& mass = bound;
    if constexpr (std::floating_point<T> && std::same_as<canonical_t<Op, T>, plus>) {
      return search_rounded_sums(mass);
    } else {
      std::size_t i = 0;
      std::optional<T> passed;
      for (std::size_t row = rows_.size(); row-- > 0;) {
        i *= 2;
        if (i >= rows_[row].size()) continue;
        T next = passed ? combine(*passed, rows_[row][i]) : rows_[row][i];
        if (mass < next) continue;
        passed = std::move(next);
        ++i;
      }
      return i;
    }
  }

  /// The inclusive scan of the values, in the tree's own memory. Leaves the tree empty. O(n).
  [[nodiscard]] node_vector<T> into_scan(threads limit = {}) && {
    if (rows_.empty()) return {};
    node_vector<T> leaves = std::move(rows_[0]);
    rows_.clear();
    this->note_loss();
    upsweep::inclusive_scan(limit, leaves, leaves, op_);
    return leaves;
  }

 private:
  T combine(const T& a, const T& b) const { return static_cast<T>(op_(a, b)); }

  void recompute(std::size_t row, std::size_t node) {
    rows_[row][node] = combine(rows_[row - 1][2 * node], rows_[row - 1][2 * node + 1]);
  }

  void set_or_restore(std::size_t i, T value) {
    std::swap(rows_[0][i], value);
    std::size_t row = 1;
    try {
      for (; (i >> row) < (size() >> row); ++row) recompute(row, i >> row);
    } catch (...) {
      rows_[0][i] = std::move(value);
      for (std::size_t done = 1; done < row; ++done) recompute(done, i >> done);
      throw;
    }
  }

  // What entry k - 1 of the Fenwick array would hold.
  const T& fenwick_node(std::size_t k) const {
    const int row = std::countr_zero(k);
    return rows_[row][(k >> row) - 1];
  }

  template <class Values>
  void load_leaves(threads limit, const Values& values) {
    node_vector<T>& leaves = rows_.emplace_back();
    if constexpr (detail::plain_node<T>) {
      leaves.resize(std::ranges::size(values));
      detail::for_sweep_blocks(limit, leaves.size(), [&](std::size_t first, std::size_t last) {
        detail::load_values(values, first, last, leaves.data() + first);
      });
    } else {
      detail::append_values(values, leaves);
    }
  }

  node_vector<T> pair_sums(threads limit, const node_vector<T>& below) const {
    const std::size_t n = below.size() / 2;
    const auto pair = [&](std::size_t i) { return combine(below[2 * i], below[2 * i + 1]); };
    node_vector<T> sums;
    if constexpr (detail::plain_node<T>) {
      sums.resize(n);
      detail::for_sweep_blocks(limit, n, [&](std::size_t first, std::size_t last) {
        for (; first < last; ++first) sums[first] = pair(first);
      });
    } else {
      sums.reserve(n);
      while (sums.size() < n) sums.push_back(pair(sums.size()));
    }
    return sums;
  }

  std::size_t search_rounded_sums(const T& mass) const {
    std::size_t i = 0;
    const T guide = detail::guiding_mass(mass);
    T rest = guide;
    for (std::size_t row = rows_.size(); row-- > 0;) {
      i *= 2;
      if (i >= rows_[row].size()) continue;
      // Two rows down, all the nodes that the search can reach are in one cache line.
      if (row >= 2) __builtin_prefetch(rows_[row - 2].data() + 4 * i);
      if (rows_[row][i] <= rest) rest -= rows_[row][i++];
    }
    if (i < size() && detail::clear_of_edges(guide, rest, rows_[0][i] - rest, rows_.size()))
      return i;
    return detail::search_from(i, size(), [&](std::size_t j) { return prefix(j + 1) > mass; });
  }

  // Row r has n >> r nodes, each over 2^r values. A run that is not yet complete has no node.
  std::vector<node_vector<T>> rows_;
  [[no_unique_address]] canonical_t<Op, T> op_;
};

template <std::ranges::range Values, class Op = plus>
segment_tree(const Values&, Op = {}) -> segment_tree<std::ranges::range_value_t<Values>, Op>;
template <std::ranges::range Values, class Op = plus>
segment_tree(threads, const Values&, Op = {})
    -> segment_tree<std::ranges::range_value_t<Values>, Op>;

}  // namespace upsweep
