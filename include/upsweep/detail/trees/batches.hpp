// What every one-dimensional tree has: calls on all or many values, and a total to draw from.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <vector>

#include <upsweep/detail/parallel/team.hpp>
#include <upsweep/detail/scan/checks.hpp>
#include <upsweep/detail/trees/checked_total.hpp>
#include <upsweep/detail/trees/common.hpp>

namespace upsweep::detail {

// Queries per task: at least 20 us of work on the fastest tree.
inline constexpr std::size_t query_grain = 16384;

/// The first of `indices` that is `bound` or more, or null.
const std::size_t* first_at_least(std::span<const std::size_t> indices, std::size_t bound);

/// Each call checks all its arguments first: spans of unequal size or in partial overlap throw
/// std::invalid_argument, and a bad index std::out_of_range, with nothing written or changed.
template <class Tree, class T, class Op = plus>
class batched_calls {
  using result = output_t<Op, T>;

 public:
  /// All the values combined.
  [[nodiscard]] result total() const { return tree().prefix(tree().size()); }

  /// A copy of the values. O(n).
  template <class Self = Tree>
  requires requires(const Self& self) { self.get(0); }
  [[nodiscard]] std::vector<T> values() const {
    std::vector<T> all;
    all.reserve(tree().size());
    while (all.size() < tree().size()) all.push_back(tree().get(all.size()));
    return all;
  }

  /// add(indices[j], deltas[j]) for each j in order.
  template <class Self = Tree>
  requires requires(Self& self, const T& delta) { self.add(0, delta); }
  void add_many(std::span<const std::size_t> indices, std::span<const T> deltas) {
    check_updates(indices, deltas);
    for (std::size_t j = 0; j < indices.size(); ++j) tree().add(indices[j], deltas[j]);
  }

  /// set(indices[j], values[j]) for each j in order.
  template <class Self = Tree>
  requires requires(Self& self, const T& value) { self.set(0, value); }
  void set_many(std::span<const std::size_t> indices, std::span<const T> values) {
    check_updates(indices, values);
    for (std::size_t j = 0; j < indices.size(); ++j) tree().set(indices[j], values[j]);
  }

  /// out[j] = prefix(counts[j]), in parallel.
  void prefix_many(threads limit, std::span<const std::size_t> counts,
                   std::span<result> out) const {
    checked_size(counts, out);
    if (const auto* bad = first_at_least(counts, tree().size() + 1)) {
      refuse_range(0, *bad, tree().size());
    }
    if constexpr (!has_identity<Op, partial_t<Op, T>>) {
      if (std::ranges::find(counts, 0U) != counts.end()) refuse_empty_query();
    }
    parallel::for_ranges(limit, out.size(), query_grain, [&](std::size_t first, std::size_t last) {
      tree().prefix_run(counts.data() + first, last - first, out.data() + first);
    });
  }
  void prefix_many(std::span<const std::size_t> counts, std::span<result> out) const {
    prefix_many(threads(), counts, out);
  }

  /// out[j] = upper_bound(masses[j]), in parallel.
  void upper_bound_many(threads limit, std::span<const T> masses,
                        std::span<std::size_t> out) const requires searchable_on<Op, T> {
    checked_size(masses, out);
    parallel::for_ranges(limit, out.size(), query_grain, [&](std::size_t first, std::size_t last) {
      tree().search_run(masses.data() + first, last - first, out.data() + first);
    });
  }
  void upper_bound_many(std::span<const T> masses,
                        std::span<std::size_t> out) const requires searchable_on<Op, T> {
    upper_bound_many(threads(), masses, out);
  }

  /// total(), for a draw. Throws std::invalid_argument if integers are negative or overflow.
  friend T total_weight(const batched_calls& self) {
    if constexpr (may_wrap) {
      return self.total_.of(self.tree().size(), [&](std::size_t i) { return self.weight(i); });
    } else {
      return self.tree().total();
    }
  }

 protected:
  // A tree calls one of these for each change: before it, or after an append or a loss of values.
  void note_set(std::size_t i, const T& value) {
    if constexpr (may_wrap) {
      if (total_.known()) [[unlikely]]
        total_.replace(weight(i), detail::lift<T, Op>(value, i));
    }
  }
  void note_add(std::size_t i, const T& delta) {
    if constexpr (may_wrap) {
      if (total_.known()) [[unlikely]]
        note_add_to_total(i, delta);
    }
  }
  void note_append() {
    if constexpr (may_wrap) {
      if (total_.known()) total_.replace(0, weight(tree().size() - 1));
    }
  }
  void note_loss() {
    if constexpr (may_wrap) total_.forget();
  }

 private:
  static constexpr bool may_wrap =
      integer<T> && sizeof(T) <= 8 && acts_as<Op, T, plus> && searchable_on<Op, T>;

  T weight(std::size_t i) const { return detail::lift<T, Op>(tree().get(i), i); }

  [[gnu::noinline]] void note_add_to_total(std::size_t i, T delta) requires may_wrap {
    const T before = tree().get(i);
    total_.replace(before, plus{}(before, delta));
  }

  Tree& tree() { return static_cast<Tree&>(*this); }
  const Tree& tree() const { return static_cast<const Tree&>(*this); }

  // A tree with a faster way through a run of queries hides these two.
  void prefix_run(const std::size_t* counts, std::size_t n, result* out) const {
    for (std::size_t j = 0; j < n; ++j) out[j] = tree().prefix(counts[j]);
  }
  void search_run(const T* masses, std::size_t n,
                  std::size_t* out) const requires searchable_on<Op, T> {
    for (std::size_t j = 0; j < n; ++j) out[j] = tree().upper_bound(masses[j]);
  }

  void check_updates(std::span<const std::size_t> indices, std::span<const T> values) const {
    if (values.size() != indices.size())
      refuse_size("the batch of values", values.size(), indices.size());
    if (const auto* bad = first_at_least(indices, tree().size())) refuse_index(*bad, tree().size());
  }

  [[no_unique_address]] std::conditional_t<may_wrap, checked_total<T>, std::false_type> total_;
};

}  // namespace upsweep::detail
