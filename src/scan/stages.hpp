// The two ways in which a thread of the tile engine runs a kernel. See scan_tiles().
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <upsweep/detail/simd/memory.hpp>

#include "scan/strips.hpp"

namespace upsweep::detail {

/// The sweeps alternate by this many elements: often, so that reads and writes overlap, but each
/// turn costs some 20 ns. Of 1 to 8 KiB, these were the fastest on sums of 256 MiB.
template <class Order>
inline constexpr std::size_t strip_of = (Order::exact ? 2048 : 4096) /
                                        sizeof(typename Order::value_type);

template <class T>
inline constexpr std::size_t chunk_of = tiles_per_chunk(sizeof(T)) * order::tile_size;

/// Keeps a chunk's partials in a buffer.
template <class Order>
class staging {
  using T = typename Order::value_type;
  using state_type = order::accumulator<Order>;

 public:
  staging(const source<T>& in, const sink<T>& out, simd::scan_mode mode, std::uint64_t origin)
      : in_(in.array),
        out_(out.array),
        mode_(mode),
        staged_{array_in(buffer_, in.array.step == -1 && out.array.step == -1)},
        room_{staged_.array},
        up_(simd::kernel_for(Order{}).scan_for, in, room_, {}),
        down_(simd::kernel_for(Order{}).finish_for, staged_, out, mode, origin) {}

  T up_sweep(typename Order::tile& /*tile*/, std::size_t first, std::size_t at) {
    if (at % order::tile_size == 0) alone_ = state_type();
    up_.scan(alone_, first, at, strip_of<Order>, true);
    if (mode_.bypass_cache && in_.as<T>() != nullptr && in_.step == staged_.array.step) {
      down_.want_soon(in_.beyond(first + strip_of<Order> + read_ahead));
    }
    return *alone_.last;
  }

  void down_sweep(state_type& state, index_range chunk, std::size_t to) {
    const auto write = [&](std::size_t at, std::size_t n) {
      down_.scan(state, at, chunk.first + at, n, at + n == chunk.count);
    };
    const std::size_t at = to - strip_of<Order>, shift = down_.until_line(chunk.first);
    if (shift == 0) return write(at, strip_of<Order>);
    // A line that is left half streamed is slow, so the strips move to the starts of lines. What
    // they leave of a tile's first and last blocks goes through the cache.
    const simd::stepped<const T> partials = staged_.array;
    if (at % order::tile_size == 0) {
      simd::prefetch_ahead(out_.beyond(chunk.first + at + order::tile_size), 0);
      write_edge(state_type(state), at, chunk.first, 0, shift);
      simd::pass_over(state, partials[at + shift - 1], shift);
    }
    if (to % order::tile_size != 0) return write(at + shift, strip_of<Order>);
    write(at + shift, strip_of<Order> - order::block_size);
    state.position -= shift + 1;
    simd::pass_over(state, partials[to - order::block_size - 1], 1);
    write_edge(state, to - order::block_size, chunk.first, shift, order::block_size);
  }

 private:
  // The down-sweep asks for input this far ahead, or memory would be read and written in turns.
  // On two Zen 5 cores 8 KiB gained a tenth, and 2 KiB half that.
  static constexpr std::size_t read_ahead = 8192 / sizeof(T);

  /// Finishes the block at `at` of the chunk at `origin`, and writes its outputs [first, last).
  template <class State>
  void write_edge(State&& state, std::size_t at, std::size_t origin, std::size_t first,
                  std::size_t last) {
    scratch<T, order::block_size> room;
    const std::ptrdiff_t step = staged_.array.step;
    const any_array block(room.values + (step < 0 ? order::block_size - 1 : 0), step);
    simd::kernel_for(Order{}).finish_for(staged_.array, block)(
        state, from_index(staged_.array, at), block, order::block_size, {mode_.exclusive});
    const simd::stepped<const T> outputs = block;
    const simd::stepped<T> to = from_index(out_, origin + at);
    for (std::size_t i = first; i < last; ++i) to[i] = outputs[i];
  }

  static any_array array_in(const simd::scratch_buffer& buffer, bool backwards) {
    const auto* const values = reinterpret_cast<const T*>(buffer.data());
    return backwards ? any_array(values + chunk_of<T> - 1, -1) : any_array(values);
  }

  any_array in_, out_;
  simd::scan_mode mode_;
  simd::scratch_buffer buffer_{chunk_of<T> * sizeof(T)};
  source<T> staged_;
  sink<T> room_;
  state_type alone_;
  strip_scanner<Order> up_, down_;
};

/// For the other orders. Its up-sweep only takes totals, and leaves the
/// chunk in cache for the down-sweep to scan.
template <class Order>
class rescanning {
  using T = typename Order::value_type;

 public:
  rescanning(const source<T>& in, const sink<T>& out, simd::scan_mode mode, std::uint64_t origin)
      : up_(simd::kernel_for(Order{}), in),
        down_(simd::kernel_for(Order{}).scan_for, in, out, mode, origin) {}

  auto up_sweep(typename Order::tile& tile, std::size_t first, std::size_t at) {
    if (at % order::tile_size == 0) tile = {};
    return up_(tile, at % order::tile_size, first, strip_of<Order>);
  }

  void down_sweep(order::accumulator<Order>& state, index_range chunk, std::size_t to) {
    const std::size_t first = chunk.first + to - strip_of<Order>;
    down_.scan(state, first, first, strip_of<Order>, to == chunk.count);
  }

 private:
  strip_folder<Order> up_;
  strip_scanner<Order> down_;
};

template <class Order>
using stage_for = std::conditional_t<simd::stages<Order>, staging<Order>, rescanning<Order>>;

}  // namespace upsweep::detail
