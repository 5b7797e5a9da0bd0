// A scan, one element at a time: the reference for every back end, and the state they resume from.
//
// An order has two halves. Its `tile` turns an element into a partial, which depends on that tile
// alone; the last partial is the tile's total. Its `carry` turns a partial into an output, and
// changes only at the end of a unit. Tiles can therefore be scanned anywhere, in any sequence.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include <upsweep/order/blocks.hpp>

UPSWEEP_BEGIN_OPTIONALS
namespace upsweep::order {

template <class Order>
struct accumulator {
  using value_type = typename Order::value_type;
  using partial_type = typename Order::partial_type;

  /// Starts from `init`, unless that is null.
  explicit accumulator(Order of = {}, const value_type* init = nullptr) : order(std::move(of)) {
    if (init == nullptr) return;
    carry.start(order, *init);
    last = *init;
  }

  /// Takes the next input, and returns its output.
  const value_type& push(value_type value) {
    last = carry.output(order, tile.push(order, std::move(value), position), position);
    ++position;
    return *last;
  }

  /// Takes a whole tile or group by its total, at the start of one. A group's total is its tiles'
  /// totals, folded left to right with order.combine().
  void skip(const partial_type& total, std::size_t size = tile_size) {
    position += size;
    last = carry.output(order, total, position - 1);
  }

  /// Takes `count` inputs by the last of their outputs, which is all that an exact order needs.
  void jump(value_type output, std::size_t count) requires(Order::exact) {
    tile.run.reset();
    carry.before = output;
    last = std::move(output);
    position += count;
  }

  Order order;
  typename Order::tile tile;
  typename Order::carry carry;
  std::uint64_t position = 0;
  std::optional<value_type> last;  // the latest output, or init
};

}  // namespace upsweep::order
UPSWEEP_END_OPTIONALS
