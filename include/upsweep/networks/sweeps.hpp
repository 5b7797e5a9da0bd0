// The two phases of the Brent-Kung network, in place and in cache-sized blocks. The first turns
// values into their Fenwick array, and the second turns that into their scan.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <span>

#include <upsweep/detail/parallel/team.hpp>
#include <upsweep/operators/catalogue.hpp>

namespace upsweep {
namespace detail {

// 16 KiB of 64-bit values: a block stays in L1 for all its levels.
inline constexpr std::size_t sweep_block = 2048;
// Values per task: about 50 us of work, well above the cost of waking a thread.
inline constexpr std::size_t sweep_grain = 32 * sweep_block;

/// The levels whose reach is in [near, far), on the wires in [first, last). `first` is a multiple
/// of `far`, or zero.
template <class T, class Op>
struct sweep_levels {
  static void up(T* x, std::size_t first, std::size_t last, std::size_t near, std::size_t far,
                 const Op& op);
  static void down(T* x, std::size_t first, std::size_t last, std::size_t near, std::size_t far,
                   const Op& op);

 private:
  static void level(T* x, std::size_t first, std::size_t last, std::size_t reach, const Op& op) {
    for (std::size_t i = first; i < last; i += 2 * reach) {
      x[i] = static_cast<T>(op(x[i - reach], x[i]));
    }
  }
};

template <class T, class Op>
void sweep_levels<T, Op>::up(T* x, std::size_t first, std::size_t last, std::size_t near,
                             std::size_t far, const Op& op) {
  for (std::size_t reach = near; reach < far; reach *= 2) {
    level(x, first + 2 * reach - 1, last, reach, op);
  }
}

template <class T, class Op>
void sweep_levels<T, Op>::down(T* x, std::size_t first, std::size_t last, std::size_t near,
                               std::size_t far, const Op& op) {
  for (std::size_t reach = std::bit_ceil(far) / 2; reach >= near; reach /= 2) {
    level(x, (first == 0 ? 3 * reach : first + reach) - 1, last, reach, op);
  }
}

extern template struct sweep_levels<std::int32_t, plus>;
extern template struct sweep_levels<std::uint32_t, plus>;
extern template struct sweep_levels<std::int64_t, plus>;
extern template struct sweep_levels<std::uint64_t, plus>;

template <class Body>
void for_sweep_blocks(threads limit, std::size_t n, const Body& body) {
  parallel::for_ranges(limit, n, sweep_grain, [&](std::size_t first, std::size_t last) {
    for (; first + sweep_block < last; first += sweep_block) body(first, first + sweep_block);
    body(first, last);
  });
}

/// The up-sweep, calling `load(first, last)` just before it first reads each block.
template <class T, class Op, class Load>
void load_and_sweep_up(threads limit, std::span<T> x, const Op& op, const Load& load) {
  for_sweep_blocks(limit, x.size(), [&](std::size_t first, std::size_t last) {
    load(first, last);
    sweep_levels<T, Op>::up(x.data(), first, last, 1, sweep_block, op);
  });
  sweep_levels<T, Op>::up(x.data(), 0, x.size(), sweep_block, x.size(), op);
}

template <class X, class Op>
concept sweepable = std::ranges::contiguous_range<X> && std::ranges::sized_range<X> &&
    operator_on<Op, std::ranges::range_value_t<X>>;

}  // namespace detail

/// Turns values into their Fenwick array: x[i] becomes the combination of the `b` values that end
/// at i, where `b` is the lowest set bit of i + 1. Fewer than n operations.
template <class X, class Op = plus>
requires detail::sweepable<X, Op>
void up_sweep(threads limit, X&& x, Op op = {}) {
  using T = std::ranges::range_value_t<X>;
  detail::load_and_sweep_up(limit, std::span<T>(x), canonical<T>(op),
                            [](std::size_t, std::size_t) {});
}

template <class X, class Op = plus>
requires detail::sweepable<X, Op>
void up_sweep(X&& x, Op op = {}) { up_sweep(threads(), x, op); }

/// Turns a Fenwick array into the inclusive scan of its values. Fewer than n operations.
template <class X, class Op = plus>
requires detail::sweepable<X, Op>
void down_sweep(threads limit, X&& x, Op op = {}) {
  using T = std::ranges::range_value_t<X>;
  using levels = detail::sweep_levels<T, canonical_t<Op, T>>;
  const std::span<T> wires(x);
  const auto combine = canonical<T>(op);
  levels::down(wires.data(), 0, wires.size(), detail::sweep_block, wires.size(), combine);
  detail::for_sweep_blocks(limit, wires.size(), [&](std::size_t first, std::size_t last) {
    levels::down(wires.data(), first, last, 1, detail::sweep_block, combine);
  });
}

template <class X, class Op = plus>
requires detail::sweepable<X, Op>
void down_sweep(X&& x, Op op = {}) { down_sweep(threads(), x, op); }

}  // namespace upsweep
