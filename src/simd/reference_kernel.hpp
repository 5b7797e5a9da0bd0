// An order's scalar steps as a kernel's loops, and the loops that join them to vector code.
#pragma once

#include <cstddef>
#include <utility>

#include "simd/kernel.hpp"

namespace upsweep::simd {

/// The reference order on elements of E: for the ends of an array, and where no vector code serves.
template <class Order, class E = typename Order::value_type>
struct reference_kernel {
  using T = typename Order::value_type;
  using state_type = order::accumulator<Order>;
  using tile_type = typename Order::tile;
  using partial_type = typename Order::partial_type;

  UPSWEEP_OUT_OF_LINE static void scan(state_type& state, stepped<const E> in, stepped<E> out,
                                       std::size_t n, bool exclusive) {
    state_type local = state;
    for (std::size_t i = 0; i < n; ++i) {
      const T before = local.last.value_or(T());
      const T output = local.push(static_cast<T>(in[i]));
      out[i] = static_cast<E>(exclusive ? before : output);
    }
    state = local;
  }

  UPSWEEP_OUT_OF_LINE static partial_type fold(tile_type& tile, std::size_t at, stepped<const E> in,
                                               std::size_t n) {
    partial_type partial{};
    for (std::size_t i = 0; i < n; ++i) partial = tile.push(Order{}, static_cast<T>(in[i]), at + i);
    return partial;
  }

  static constexpr bool unrolls = sizeof(partial_type) <= 16;  // larger steps gain nothing by it

  /// Less than a block, from the start of one. Unrolled, so that the network's branches vanish.
  UPSWEEP_OUT_OF_LINE static void scan_tail(state_type& __restrict state, stepped<const E> in,
                                            stepped<E> out, std::size_t n, bool exclusive) {
    T last = state.last.value_or(T());
#pragma GCC unroll 16
    for (std::size_t i = 0; i < order::block_size - 1; ++i) {
      if (i == n) break;
      const T before = last;
      last = state.carry.output(Order{}, state.tile.push(Order{}, static_cast<T>(in[i]), i), i);
      out[i] = static_cast<E>(exclusive ? before : last);
    }
    state.last = last;
    state.position += n;
  }

  UPSWEEP_OUT_OF_LINE static partial_type fold_tail(tile_type& __restrict tile, stepped<const E> in,
                                                    std::size_t n) {
    partial_type partial{};
#pragma GCC unroll 16
    for (std::size_t i = 0; i < order::block_size - 1; ++i) {
      if (i == n) break;
      partial = tile.push(Order{}, static_cast<T>(in[i]), i);
    }
    return partial;
  }

  /// A scan_loop, given one for whole blocks of a tile.
  template <auto ScanBlocks>
  static void scan_by_blocks(state_type& state, const any_array& from, const any_array& to,
                             std::size_t n, scan_mode mode) {
    const stepped<const E> in = from;
    const stepped<E> out = to;
    for (std::size_t i = 0, count = 0; i < n; i += count) {
      count = next_piece(state.position, n - i);
      if (count >= order::block_size) {
        ScanBlocks(state, in + i, out + i, count, mode);
        continue;
      }
      if constexpr (unrolls) {
        if (state.position % order::block_size == 0)
          return scan_tail(state, in + i, out + i, count, mode.exclusive);
      }
      scan(state, in + i, out + i, count, mode.exclusive);
    }
  }

  /// A fold_loop, given one for whole blocks.
  template <auto FoldBlocks>
  static partial_type fold_by_blocks(tile_type& tile, std::size_t at, const any_array& in,
                                     std::size_t n) {
    if (n >= order::block_size) return FoldBlocks(tile, at, stepped<const E>(in), n);
    if constexpr (unrolls) {
      if (at % order::block_size == 0) return fold_tail(tile, in, n);
    }
    return fold(tile, at, in, n);
  }

  static void finish(state_type& state, const any_array& from, const any_array& to, std::size_t n,
                     scan_mode mode) {
    const stepped<const T> partials = from;
    const stepped<T> out = to;
    T last = state.last.value_or(T());
    const T total = partials[n - 1];
    auto carry = state.carry;
    for (std::size_t i = 0; i < n; ++i) {
      const T before = std::exchange(last, carry.output(Order{}, partials[i], 0));
      out[i] = mode.exclusive ? before : last;
    }
    pass_over(state, total, n);
  }

  /// The loops of a kernel with no vector code.
  static typename kernel<Order>::scan_loop scan_for(const any_array& in, const any_array& out) {
    if (!both_of<E>(in, out)) return nullptr;
    return [](state_type& state, const any_array& from, const any_array& to, std::size_t n,
              scan_mode mode) { scan(state, from, to, n, mode.exclusive); };
  }

  static typename kernel<Order>::fold_loop fold_for(const any_array& in) {
    if (in.as<E>() == nullptr) return nullptr;
    return [](tile_type& tile, std::size_t at, const any_array& from, std::size_t n) {
      return fold(tile, at, from, n);
    };
  }

  static typename kernel<Order>::scan_loop finish_for(const any_array& in, const any_array& out) {
    return both_of<T>(in, out) ? finish : nullptr;
  }
};

}  // namespace upsweep::simd
