// The order of users' operators that round, and of complex products.
//
// An output is the output before the largest unit that ends with it, combined with that unit's
// total: for a group or a tile, the group's tile totals so far; for a block, the tile's block
// totals so far; otherwise, the prefix of its own block. Totals are folded left to right. That
// takes a little over two calls of the operator for each element.
#pragma once

#include <optional>
#include <utility>

#include <upsweep/order/blocks.hpp>

namespace upsweep::order {

/// An operator applied to values as they are.
template <class T, class Op>
struct plain_algebra {
  using value_type = T;
  using partial_type = T;
  using block_type = serial_block<T>;

  Op op;

  UPSWEEP_ANY_CALLEE
  UPSWEEP_HOST_DEVICE T combine(const T& a, const T& b) const { return static_cast<T>(op(a, b)); }
  UPSWEEP_ANY_CALLEE
  UPSWEEP_HOST_DEVICE static T lift(T value) { return value; }
  UPSWEEP_ANY_CALLEE
  UPSWEEP_HOST_DEVICE static T lower(T partial) { return partial; }
};

/// An Algebra lifts each value to a partial, which may be wider, combines partials, and lowers
/// them to outputs.
template <class Algebra>
struct tiled : Algebra {
  using value_type = typename Algebra::value_type;
  using partial_type = typename Algebra::partial_type;
  static constexpr bool exact = false;

  struct tile {
    typename Algebra::block_type block;
    std::optional<partial_type> run;  // the total of this tile's earlier blocks

    /// The prefix of the block or, at the block's end, of the tile.
    partial_type push(const tiled& order, value_type value, std::uint64_t index) {
      const partial_type& prefix = block.push(order, order.lift(std::move(value)), index);
      return ends(block_size, index) ? end_block(order, prefix, index) : prefix;
    }

    partial_type end_block(const tiled& order, const partial_type& total, std::uint64_t index) {
      partial_type partial = join(order, run, total);
      run = partial;
      if (ends(tile_size, index)) run.reset();
      return partial;
    }
  };

  struct carry {
    std::optional<partial_type> before_block;
    std::optional<partial_type> before_tile;
    std::optional<partial_type> before_group;
    std::optional<partial_type> run;  // the total of this group's earlier tiles

    void start(const tiled& order, const value_type& init) {
      before_block = before_tile = before_group = order.lift(init);
    }

    value_type output(const tiled& order, const partial_type& partial, std::uint64_t index) {
      return order.lower(ends(block_size, index) ? end_block(order, partial, index)
                                                 : join(order, before_block, partial));
    }

    const partial_type& end_block(const tiled& order, const partial_type& partial,
                                  std::uint64_t index) {
      if (ends(tile_size, index)) return end_tile(order, partial, index);
      return *(before_block = join(order, before_tile, partial));
    }

    // One copy serves the spine and the outputs, so a compiler cannot round the two differently.
    [[gnu::noinline]] const partial_type& end_tile(const tiled& order, const partial_type& partial,
                                                   std::uint64_t index) {
      run = join(order, run, partial);
      before_block = before_tile = join(order, before_group, *run);
      if (ends(group_size, index)) {
        before_group = before_tile;
        run.reset();
      }
      return *before_block;
    }
  };
};

}  // namespace upsweep::order
