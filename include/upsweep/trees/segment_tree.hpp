// Point updates and range queries under any associative operator.
#pragma once

#include <initializer_list>

#include <upsweep/detail/trees/segment_rows.hpp>
#include <upsweep/trees/basic_tree.hpp>

namespace upsweep {

/// Keeps every sum of the up-sweep, 2n values, where a Fenwick array keeps only the left children.
/// A node is always recomputed from its children, so the operator needs no inverse, identity or
/// commutativity, and no result depends on earlier contents. If it throws, the old value stays.
template <class T, tree_operator<T> Op = plus>
class segment_tree : public basic_tree<T, Op, detail::segment_rows> {
 public:
  using basic_tree<T, Op, detail::segment_rows>::basic_tree;
  segment_tree() = default;
  segment_tree(std::initializer_list<T> values, Op op = {})
      : segment_tree::basic_tree(threads(), values, std::move(op)) {}
};

template <std::ranges::range Values, class Op = plus>
segment_tree(const Values&, Op = {}) -> segment_tree<std::ranges::range_value_t<Values>, Op>;
template <std::ranges::range Values, class Op = plus>
segment_tree(threads, const Values&, Op = {})
    -> segment_tree<std::ranges::range_value_t<Values>, Op>;

}  // namespace upsweep
