// The two phases of the Brent-Kung network. The first turns values into their Fenwick array, and
// the second turns that into their scan.
#pragma once

#include <ranges>
#include <span>

#include <upsweep/detail/networks/sweeps.hpp>

namespace upsweep {

/// The sweeps keep their partials in X itself, so a lift, a lower or a narrow type has no place.
template <class Op, class X>
concept sweep_operator = std::ranges::contiguous_range<X> && std::ranges::sized_range<X> &&
    detail::combines_as_stored<Op, std::ranges::range_value_t<X>>;

/// Turns values into their Fenwick array: x[i] becomes the combination of the `b` values that end
/// at i, where `b` is the lowest set bit of i + 1. Fewer than n operations.
template <class X, sweep_operator<X> Op = plus>
void up_sweep(threads limit, X&& x, Op op = {}) {
  using T = std::ranges::range_value_t<X>;
  detail::sweep_up(limit, std::span<T>(x), canonical<T>(op));
}

template <class X, sweep_operator<X> Op = plus>
void up_sweep(X&& x, Op op = {}) {
  up_sweep(threads(), x, op);
}

/// Turns a Fenwick array into the inclusive scan of its values. Fewer than n operations.
template <class X, sweep_operator<X> Op = plus>
void down_sweep(threads limit, X&& x, Op op = {}) {
  using T = std::ranges::range_value_t<X>;
  detail::sweep_down(limit, std::span<T>(x), canonical<T>(op));
}

template <class X, sweep_operator<X> Op = plus>
void down_sweep(X&& x, Op op = {}) {
  down_sweep(threads(), x, op);
}

}  // namespace upsweep
