// The segment tree, as a row of nodes for each level of the up-sweep.
#pragma once

#include <bit>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include <upsweep/detail/trees/common.hpp>
#include <upsweep/detail/trees/float_search.hpp>
#include <upsweep/scan/scan.hpp>

namespace upsweep::detail {

/// Row r has n >> r nodes, each over 2^r values. A run that is not yet complete has no node.
/// basic_tree documents the calls, and checks their arguments.
template <class T, class Op>
class segment_rows {
 public:
  static constexpr bool recovers_values = true;

  explicit segment_rows(Op op) : op_(std::move(op)) {}

  segment_rows(std::size_t n, Op op, const T& identity) : op_(std::move(op)) {
    for (; n > 0; n /= 2) rows_.emplace_back(n, identity);
  }

  template <class Values>
  segment_rows(threads limit, const Values& values, Op op) : op_(std::move(op)) {
    if (std::ranges::size(values) == 0) return;
    rows_.push_back(detail::loaded<T>(limit, values));
    while (rows_.back().size() > 1) rows_.push_back(pair_sums(limit, rows_.back()));
  }

  T combine(const T& a, const T& b) const { return static_cast<T>(op_(a, b)); }
  std::size_t size() const { return rows_.empty() ? 0 : rows_[0].size(); }
  const T& get(std::size_t i) const { return rows_[0][i]; }
  void add(std::size_t i, const T& delta) { set(i, combine(get(i), delta)); }

  void set(std::size_t i, T value) {
    if constexpr (number<T> && builtin_operator<Op> && commutative_on<Op, T>) {
      // These never throw, so the new node can stay in a register.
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

  void append(T value) {
    std::size_t row = 0;
    try {
      for (;; ++row) {
        if (row == rows_.size()) rows_.emplace_back();
        node_vector<T>& nodes = rows_[row];
        if (nodes.size() % 2 == 0) return nodes.push_back(std::move(value));
        T parent = combine(nodes.back(), value);
        nodes.push_back(std::exchange(value, std::move(parent)));
      }
    } catch (...) {
      while (row > 0) rows_[--row].pop_back();
      throw;
    }
  }

  void truncate(std::size_t n) noexcept {
    for (node_vector<T>& row : rows_) keep_first(row, std::exchange(n, n / 2));
  }

  T prefix(std::size_t k) const {
    // Smallest node first. That is how the nodes themselves are grouped, which is why float sums
    // never decrease.
    T sum = fenwick_node(k);
    while ((k &= k - 1) != 0) sum = combine(fenwick_node(k), sum);
    return sum;
  }

  // From nodes inside the range alone.
  T range(std::size_t first, std::size_t last) const {
    if (first == 0) return prefix(last);
    const auto take_widest_node = [&](std::size_t& from) -> const T& {
      const int row = std::countr_zero(from | std::bit_floor(last - from));
      return rows_[row][std::exchange(from, from + (std::size_t{1} << row)) >> row];
    };
    T sum = take_widest_node(first);
    while (first < last) sum = combine(sum, take_widest_node(first));
    return sum;
  }

  std::size_t upper_bound(const T& mass) const {
    if constexpr (std::floating_point<T> && std::same_as<Op, plus>) {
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

  node_vector<T> into_scan(threads limit) && {
    if (rows_.empty()) return {};
    node_vector<T> leaves = std::move(rows_[0]);
    rows_.clear();
    upsweep::inclusive_scan(limit, leaves, leaves, combine_only<Op>{op_});
    return leaves;
  }

 private:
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

  node_vector<T> pair_sums(threads limit, const node_vector<T>& below) const {
    const std::size_t n = below.size() / 2;
    const auto pair = [&](std::size_t i) { return combine(below[2 * i], below[2 * i + 1]); };
    node_vector<T> sums;
    if constexpr (plain_node<T>) {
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

  std::vector<node_vector<T>> rows_;
  [[no_unique_address]] Op op_;
};

}  // namespace upsweep::detail
