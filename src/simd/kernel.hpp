// What the scan layer needs from an instruction set, for one operator on one compute type.
#pragma once

#include <algorithm>
#include <cstddef>

#include <upsweep/detail/scan/compiled.hpp>

namespace upsweep::simd {

template <class Order>
struct kernel {
  using T = typename Order::value_type;
  using state_type = order::accumulator<Order>;
  using tile_type = typename Order::tile;
  using partial_type = typename Order::partial_type;

  /// Scans `n` > 0 values from any position. `out` may be `in`.
  void (*scan)(state_type& state, const T* in, T* out, std::size_t n);

  /// Takes whole blocks from offset `at` of one tile, and returns the last partial. Unless
  /// `staged` is null, it leaves there what finish() needs. `staged` may be `in`.
  partial_type (*stage)(tile_type& tile, std::size_t at, const T* in, T* staged, std::size_t n);

  /// Writes the outputs of `n` > 0 staged values of one tile. `out` may be `staged`.
  void (*finish)(state_type& state, const T* staged, T* out, std::size_t n, bool bypass_cache);

  /// Whether finish() is a cheap map that may start anywhere, rather than a scan.
  bool memory_bound;
};

/// The kernel of the active instruction set. Each source file instantiates its own orders.
template <class Op, class T>
const kernel<order::any<T, Op>>* exact_kernel_for();
template <class Op, class T>
const kernel<order::any<T, Op>>& kernel_for(order::any<T, Op>) {
  return *exact_kernel_for<Op, T>();
}
template <class T>
const kernel<order::sum<T>>& kernel_for(order::sum<T>) requires std::floating_point<T>;
const kernel<order::product<double>>& kernel_for(order::product<double>);
const kernel<order::log_sum>& kernel_for(order::log_sum);

/// The reference order as a kernel: for the ends of an array, and for orders with no other.
template <class Order>
struct reference_kernel {
  using T = typename Order::value_type;
  using state_type = order::accumulator<Order>;

  [[gnu::flatten, gnu::noinline]] static void scan(state_type& state, const T* in, T* out,
                                                   std::size_t n) {
    state_type local = state;
    for (std::size_t i = 0; i < n; ++i) out[i] = local.push(in[i]);
    state = local;
  }

  [[gnu::flatten, gnu::noinline]] static typename Order::partial_type stage(
      typename Order::tile& tile, std::size_t at, const T* in, std::size_t n) {
    typename Order::partial_type partial{};
    for (std::size_t i = 0; i < n; ++i) partial = tile.push(Order{}, in[i], at + i);
    return partial;
  }

  /// A scan from any position, given one of whole blocks.
  template <auto ScanBlocks>
  static void scan_by_blocks(state_type& state, const T* in, T* out, std::size_t n) {
    const std::size_t head = std::min(n, order::until_start(order::block_size, state.position));
    const std::size_t tail = (n - head) % order::block_size;
    if (head > 0) scan(state, in, out, head);
    if (head + tail < n) ScanBlocks(state, in + head, out + head, n - head - tail);
    if (tail > 0) scan(state, in + n - tail, out + n - tail, tail);
  }
};

/// The kernel of an order that stages the inputs themselves, and so finishes by scanning them.
template <class Order, auto Scan, auto Stage>
inline constexpr kernel<Order> rescanning_kernel{
    Scan,
    [](auto& tile, std::size_t at, const auto* in, auto* staged, std::size_t n) {
      const auto partial = Stage(tile, at, in, n);
      if (staged != nullptr && staged != in) std::copy_n(in, n, staged);
      return partial;
    },
    [](auto& state, const auto* in, auto* out, std::size_t n, bool) { Scan(state, in, out, n); },
    false};

template <class Order>
const kernel<Order>& kernel_for(Order) {
  return rescanning_kernel<Order, reference_kernel<Order>::scan, reference_kernel<Order>::stage>;
}

/// The end of a vector loop within one tile: moves `state` past `n` values, of which `partial` was
/// last.
template <class Order>
void pass_staged(order::accumulator<Order>& state, typename Order::partial_type partial,
                 std::size_t n) {
  state.position += n;
  state.last = state.carry.output(state.order, partial, state.position - 1);
}

}  // namespace upsweep::simd
