// The order of exact operators. Every grouping gives the same result, so this one is the cheapest.
#pragma once

#include <optional>

#include <upsweep/order/tiled.hpp>

namespace upsweep::order {

template <class T, class Op>
struct any : plain_algebra<T, Op> {
  static constexpr bool exact = true;

  struct tile {
    std::optional<T> run;

    T push(const any& order, const T& value, std::uint64_t index) {
      T partial = join(order, run, value);
      run = partial;
      if (ends(tile_size, index)) run.reset();
      return partial;
    }
  };

  struct carry {
    std::optional<T> before;  // the output before the elements that `tile` holds

    void start(const any&, const T& init) { before = init; }

    T output(const any& order, const T& partial, std::uint64_t index) {
      T result = join(order, before, partial);
      if (ends(tile_size, index)) before = result;
      return result;
    }
  };
};

}  // namespace upsweep::order
