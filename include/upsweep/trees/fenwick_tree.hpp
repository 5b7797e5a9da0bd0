// Prefix sums of data that changes.
#pragma once

#include <initializer_list>

#include <upsweep/detail/trees/fenwick_array.hpp>
#include <upsweep/trees/segment_tree.hpp>

namespace upsweep {

/// Holds n nodes where the operator is exact and commutative, as integer sums are; get(), set() and
/// range() then need an inverse. Otherwise it holds 2n and recomputes each from its children, so
/// float sums never drift, and never decrease along non-negative values.
template <class T, tree_operator<T> Op = plus>
class fenwick_tree : public basic_tree<T, Op, detail::fenwick_nodes> {
 public:
  using basic_tree<T, Op, detail::fenwick_nodes>::basic_tree;
  fenwick_tree() = default;
  fenwick_tree(std::initializer_list<T> values, Op op = {})
      : fenwick_tree::basic_tree(threads(), values, std::move(op)) {}

  /// The Fenwick array: what up_sweep() makes of the values, once they are lifted.
  [[nodiscard]] auto nodes() const requires detail::updates_in_place<Op, detail::partial_t<Op, T>> {
    return this->all_nodes().nodes();
  }
};

template <std::ranges::range Values, class Op = plus>
fenwick_tree(const Values&, Op = {}) -> fenwick_tree<std::ranges::range_value_t<Values>, Op>;
template <std::ranges::range Values, class Op = plus>
fenwick_tree(threads, const Values&, Op = {})
    -> fenwick_tree<std::ranges::range_value_t<Values>, Op>;

}  // namespace upsweep
