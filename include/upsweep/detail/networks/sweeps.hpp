// Brent and Kung's up-sweep and down-sweep, in place and in cache-sized blocks.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include <upsweep/detail/parallel/team.hpp>
#include <upsweep/operators/catalogue.hpp>

namespace upsweep::detail {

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

/// Calls `load(first, last)`, if given, just before it first reads each block.
template <class T, class Op, class... Load>
void sweep_up(threads limit, std::span<T> x, const Op& op, const Load&... load) {
  for_sweep_blocks(limit, x.size(), [&](std::size_t first, std::size_t last) {
    (load(first, last), ...);
    sweep_levels<T, Op>::up(x.data(), first, last, 1, sweep_block, op);
  });
  sweep_levels<T, Op>::up(x.data(), 0, x.size(), sweep_block, x.size(), op);
}

template <class T, class Op>
void sweep_down(threads limit, std::span<T> x, const Op& op) {
  sweep_levels<T, Op>::down(x.data(), 0, x.size(), sweep_block, x.size(), op);
  for_sweep_blocks(limit, x.size(), [&](std::size_t first, std::size_t last) {
    sweep_levels<T, Op>::down(x.data(), first, last, 1, sweep_block, op);
  });
}

}  // namespace upsweep::detail
