// The calls that fenwick_tree and segment_tree share.
#pragma once

#include <cstddef>
#include <memory>
#include <tuple>
#include <utility>

#include <upsweep/detail/trees/batches.hpp>

namespace upsweep {

/// Op combines what it lifts values of T to.
template <class Op, class T>
concept tree_operator = operator_on<detail::combine_t<Op>, detail::partial_t<Op, T>>;

/// Values of T, over `Nodes` that hold partials: a value is lifted as it comes in, and an answer is
/// lowered, or rounded, once. A bad index throws std::out_of_range.
template <class T, class Op, template <class, class> class Nodes>
class basic_tree : public detail::batched_calls<basic_tree<T, Op, Nodes>, T, Op> {
  static_assert(!std::same_as<T, bool>, "store flags as std::uint8_t");

  using partial = detail::partial_t<Op, T>;
  using nodes_type = Nodes<partial, canonical_t<Op, partial>>;
  // The nodes keep a value, or the rest of its node can be undone.
  static constexpr bool recovers_values = nodes_type::recovers_values;
  // A partial need not tell which value it came from.
  static constexpr bool keeps_copy = detail::lifts<Op, T> || detail::stored_narrow<T>;

 public:
  using value_type = T;
  using result_type = detail::output_t<Op, T>;

  basic_tree() : basic_tree(Op{}) {}
  explicit basic_tree(Op op) : nodes_(canonical<partial>(std::move(op))) {}

  /// `n` copies of the identity, which must be a value.
  explicit basic_tree(std::size_t n,
                      Op op = {}) requires(has_identity<Op, partial> && !detail::lifts<Op, T>)
      : nodes_(n, canonical<partial>(std::move(op)), traits_of<Op, partial>::identity()) {
    if constexpr (keeps_copy) copy_.assign(n, static_cast<T>(traits_of<Op, partial>::identity()));
  }

  /// Builds by the up-sweep: O(n), in parallel if T has a default constructor.
  template <values_of<T> Values>
  basic_tree(threads limit, const Values& values, Op op = {})
      : nodes_(limit, partials_of(limit, values, copy_), canonical<partial>(std::move(op))) {}
  template <values_of<T> Values>
  explicit basic_tree(const Values& values, Op op = {})
      : basic_tree(threads(), values, std::move(op)) {}

  // An assignment copies first, so that running out of memory changes nothing.
  basic_tree(const basic_tree&) = default;
  basic_tree& operator=(const basic_tree& other) requires std::movable<nodes_type> {
    return *this = basic_tree(other);
  }
  // NOLINTBEGIN(performance-noexcept-move-constructor): these throw only if the operator's do
  basic_tree(basic_tree&&) = default;
  basic_tree& operator=(basic_tree&&) = default;
  // NOLINTEND(performance-noexcept-move-constructor)

  [[nodiscard]] std::size_t size() const { return nodes_.size(); }

  /// Value i. O(1), in a Fenwick array on average.
  [[nodiscard]] T get(std::size_t i) const requires(keeps_copy || recovers_values) {
    detail::check_index(i, size());
    if constexpr (keeps_copy) {
      return copy_[i];
    } else {
      return nodes_.get(i);
    }
  }

  /// Replaces value i. O(log n).
  void set(std::size_t i, detail::value_for<T> given) requires recovers_values {
    T value = std::move(given);
    detail::check_index(i, size());
    this->note_set(i, value);
    if constexpr (keeps_copy) {
      nodes_.set(i, detail::lift<partial, Op>(std::as_const(value), i));
      copy_[i] = std::move(value);
    } else {
      nodes_.set(i, std::move(value));
    }
  }

  /// Value i becomes op(value i, delta), which has no meaning if Op lifts. O(log n).
  void add(std::size_t i, const detail::delta_for<T, Op>& given) requires(
      commutative_on<Op, partial> && !detail::lifts<Op, T> && (!keeps_copy || recovers_values)) {
    const T& delta = given;
    detail::check_index(i, size());
    if constexpr (keeps_copy) {
      set(i, static_cast<T>(nodes_.combine(nodes_.get(i), static_cast<partial>(delta))));
    } else {
      this->note_add(i, delta);
      nodes_.add(i, delta);
    }
  }

  /// Adds a value at the end. Amortised O(1). If it throws, nothing changes.
  void append(detail::value_for<T> given) {
    if constexpr (keeps_copy) {
      detail::keep_first(copy_, size());  // an append that threw may have left one more
      const T& value = copy_.emplace_back(std::move(given));
      nodes_.append(detail::lift<partial, Op>(value, size()));
    } else {
      nodes_.append(std::move(given));
    }
    this->note_append();
  }

  /// Keeps the first n values, or all if there are fewer, which undoes appends. O(1) for each.
  void truncate(std::size_t n) noexcept {
    nodes_.truncate(n);
    if constexpr (keeps_copy) detail::keep_first(copy_, n);
    this->note_loss();
  }

  /// The first k values combined. O(log n). With no values to combine, this and range() give the
  /// identity, or throw std::invalid_argument if the operator has none.
  [[nodiscard]] result_type prefix(std::size_t k) const {
    detail::check_range(0, k, size());
    return lowered(k == 0 ? detail::empty_query<Op, partial>() : nodes_.prefix(k));
  }

  /// Values [first, last) combined. O(log n).
  [[nodiscard]] result_type range(std::size_t first,
                                  std::size_t last) const requires recovers_values {
    detail::check_range(first, last, size());
    return lowered(first == last ? detail::empty_query<Op, partial>() : nodes_.range(first, last));
  }

  /// The least i with prefix(i + 1) > mass, or size(). Prefixes must not decrease. O(log n).
  [[nodiscard]] std::size_t upper_bound(const detail::mass_for<T>& mass) const requires
      searchable_on<Op, T> {
    return detail::below_all(mass) ? 0 : nodes_.upper_bound(mass);
  }

  /// Every prefix at once, in the tree's own memory unless they have to be lowered. Leaves the
  /// tree empty. O(n), in parallel.
  [[nodiscard]] detail::node_vector<result_type> into_scan(threads limit = {}) && {
    this->note_loss();
    copy_ = {};
    auto partials = std::move(nodes_).into_scan(limit);
    if constexpr (detail::lowers<Op, partial> || !std::same_as<partial, result_type>) {
      return detail::loaded<result_type>(limit, transformed(partials, lowered));
    } else {
      return partials;
    }
  }

 protected:
  const nodes_type& all_nodes() const { return nodes_; }

 private:
  static result_type lowered(partial sum) { return detail::lower<result_type, Op>(std::move(sum)); }

  template <class Values>
  static decltype(auto) partials_of(threads limit, const Values& values, auto& copy) {
    if constexpr (keeps_copy) {
      copy = detail::loaded<T>(limit, values);
      return transformed(copy, [first = copy.data()](const T& value) {
        return detail::lift<partial, Op>(value, std::addressof(value) - first);
      });
    } else {
      return values;
    }
  }

  [[no_unique_address]] std::conditional_t<keeps_copy, detail::node_vector<T>, std::tuple<>>
      copy_{};
  nodes_type nodes_;
};

}  // namespace upsweep
