// What the scan layer needs from an instruction set, for one operator on one compute type.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <upsweep/detail/scan/compiled.hpp>

// For scalar code that vector code calls. If GCC 12 can see which registers it uses, it leaves out
// the vzeroupper before the call, which then takes 130 ns longer.
#ifdef __clang__
#define UPSWEEP_OUT_OF_LINE [[gnu::flatten, gnu::noinline]]
#else
#define UPSWEEP_OUT_OF_LINE [[gnu::flatten, gnu::noipa]]
#endif

namespace upsweep::simd {

using detail::any_array;

/// A loop that bypasses the cache needs each block's outputs to start at a multiple of this.
inline constexpr std::size_t stream_alignment = 16;

struct scan_mode {
  bool exclusive = false;  // which needs a `state.last`
  bool bypass_cache = false;
  const void* wanted_soon = nullptr;  // a finishing loop prefetches from here, as far as it writes
};

/// Whether threads stage the order's partials. They must be a tile's outputs when it is scanned
/// alone, and cheap to add a carry to, which 64-bit products are not.
template <class Order, class T = typename Order::value_type>
concept stages = std::same_as<Order, order::sum<T>> ||
    (Order::exact && !std::same_as<Order, order::any<std::uint64_t, multiplies>>);

/// A kernel has loops for the arrays that it can work on where they are, and always for packed ones
/// of its own type. The scan layer converts any other, a strip at a time.
template <class Order>
struct kernel {
  using T = typename Order::value_type;
  using state_type = order::accumulator<Order>;

  /// Scans `n` > 0 values from any position. `out` may be `in`.
  using scan_loop = void (*)(state_type& state, const any_array& in, const any_array& out,
                             std::size_t n, scan_mode mode);

  /// Takes `n` > 0 values from offset `at` of a tile, and returns the last partial. They are whole
  /// blocks or part of one. An exact order takes any number, even past the tile's end.
  using fold_loop = typename Order::partial_type (*)(typename Order::tile& tile, std::size_t at,
                                                     const any_array& in, std::size_t n);

  /// Each gives null if it has no loop for such arrays.
  using scan_choice = scan_loop (*)(const any_array& in, const any_array& out);
  scan_choice scan_for;
  fold_loop (*fold_for)(const any_array& in);

  /// If the order `stages`, the loops that turn the partials of whole blocks of a tile into
  /// outputs.
  scan_choice finish_for = nullptr;

  /// The inclusive scan of a packed array.
  void scan(state_type& state, const T* in, T* out, std::size_t n) const {
    const any_array from(in), to(out);
    scan_for(from, to)(state, from, to, n, {});
  }
};

/// The kernel of the active instruction set. Each source file instantiates its own orders.
template <class Op, class T>
const kernel<order::any<T, Op>>* exact_kernel_for();
template <class Op, class T>
const kernel<order::any<T, Op>>& kernel_for(order::any<T, Op>) {
  return *exact_kernel_for<Op, T>();
}
template <class T>
const kernel<order::sum<T>>& kernel_for(order::sum<T>);
const kernel<order::product<double>>& kernel_for(order::product<double>);
const kernel<order::product<std::complex<double>>>& kernel_for(
    order::product<std::complex<double>>);
const kernel<order::log_sum>& kernel_for(order::log_sum);

/// The steps of a vector loop's input and output: 1 and 1, -1 and -1, or any and 1.
enum class walk : std::uint8_t { forwards, backwards, gathers };

/// An any_array whose type is known.
template <class E>
struct stepped {
  E* data;
  std::ptrdiff_t step;

  stepped(E* first, std::ptrdiff_t stride) : data(first), step(stride) {}
  stepped(const any_array& array) : data(static_cast<E*>(array.data)), step(array.step) {}

  E& operator[](std::size_t i) const { return data[static_cast<std::ptrdiff_t>(i) * step]; }
  stepped operator+(std::size_t i) const { return {&(*this)[i], step}; }
};

/// Of `n` elements from `position`, those to take next: whole blocks of one tile, or part of a
/// block.
inline std::size_t next_piece(std::uint64_t position, std::size_t n) {
  const std::size_t ragged = order::until_start(order::block_size, position);
  if (ragged > 0) return std::min(n, ragged);
  if (n < order::block_size) return n;
  return std::min<std::size_t>(n - n % order::block_size,
                               order::tile_size - position % order::tile_size);
}

/// The end of a vector loop within one tile: moves `state` past `n` values, of which `partial` was
/// last.
template <class Order>
[[gnu::always_inline]] inline void pass_over(order::accumulator<Order>& state,
                                             const typename Order::partial_type& partial,
                                             std::size_t n) {
  state.position += n;
  state.last = state.carry.output(state.order, partial, state.position - 1);
}

template <class E>
bool both_of(const any_array& in, const any_array& out) {
  return in.as<E>() != nullptr && out.as<E>() != nullptr;
}

/// The kernel with the loops of Own, and those of Narrow for another type of element.
template <class Order, class Own, class... Narrow>
constexpr kernel<Order> kernel_of() {
  kernel<Order> loops{[](const any_array& in, const any_array& out) {
                        auto loop = Own::scan_for(in, out);
                        return ((loop = loop ? loop : Narrow::scan_for(in, out)), ..., loop);
                      },
                      [](const any_array& in) {
                        auto loop = Own::fold_for(in);
                        return ((loop = loop ? loop : Narrow::fold_for(in)), ..., loop);
                      }};
  if constexpr (stages<Order>) loops.finish_for = Own::finish_for;
  return loops;
}

}  // namespace upsweep::simd
