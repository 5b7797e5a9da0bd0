// Scans with any operator on any type, compiled with the caller's code.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include <upsweep/detail/operators/scope.hpp>
#include <upsweep/detail/parallel/interrupt.hpp>
#include <upsweep/detail/scan/arrays.hpp>
#include <upsweep/detail/scan/engine.hpp>
#include <upsweep/detail/simd/prefetch.hpp>

UPSWEEP_BEGIN_OPTIONALS
namespace upsweep::detail {

/// The total of no elements.
template <class T, class Op>
T empty_total() {
  if constexpr (has_identity<Op, T>) {
    return traits_of<Op, T>::identity();
  } else {
    refuse("no elements have no total, unless there is an init or an identity");
  }
}

/// Scans with partials of T. Each element is lifted by Op, at the state's position.
template <class T, class Op>
struct generic_backend {
  using order_type = order::order_of<T, Op>;
  using state_type = order::accumulator<order_type>;
  using tile_type = typename order_type::tile;
  using value_type = typename order_type::value_type;
  using partial_type = typename order_type::partial_type;

  // A type that owns memory is costly to combine, so a single tile is worth a thread.
  static constexpr std::size_t chunk_size =
      order::tile_size *
      (std::is_trivially_copyable_v<partial_type> ? tiles_per_chunk(sizeof(partial_type)) : 1);

  /// `op` is Op, or its combine.
  static state_type start(auto op, const T* init) {
    order_type order = order::choose<T>(canonical<T>(std::move(op)));
    if (init == nullptr) return state_type(std::move(order));
    const value_type first(*init);
    return state_type(std::move(order), std::addressof(first));
  }

  static T total(const state_type& state) { return static_cast<T>(*state.last); }

  /// An exclusive scan with no `init` starts with the identity, which joins no later output.
  /// `whole` is the size of the array, if this is one slice of many.
  template <class In, class Out>
  static void scan(threads limit, state_type& state, In in, Out out, std::size_t n, bool exclusive,
                   std::size_t /*whole*/ = 0) {
    [[maybe_unused]] const scope_for<Op, T> scope;
    if (n > 0 && exclusive && !state.last) state.last.emplace(empty_total<T, Op>());
    const std::uint64_t origin = state.position;
    const index_range tiles = whole_tiles(origin, n);
    const threads team = team_for(writers_of<Out>(limit), tiles.count, chunk_size);
    if (team.count() == 1) {
      for (std::size_t done = 0; done < n; done += order::group_size) {
        if (done > 0) parallel::interruption_point();
        scan_serially(state, advanced(in, done), advanced(out, done),
                      std::min(order::group_size, n - done), exclusive);
      }
      return;
    }
    scan_serially(state, in, out, tiles.first, exclusive);
    const order_type order = state.order;
    const partial_type sample = order.lift(read(in, origin));
    scan_tiles<scope_for<Op, T>>(team, state, tiles, chunk_size, [&] {
      return stage<In, Out>{order,  in,        out,
                            origin, exclusive, std::vector<slot>(chunk_size, {sample})};
    });
    const std::size_t done = tiles.first + tiles.count;
    scan_serially(state, advanced(in, done), advanced(out, done), n - done, exclusive);
  }

  template <class In>
  static void fold(threads limit, state_type& state, In in, std::size_t n,
                   std::vector<partial_type>* totals = nullptr) {
    [[maybe_unused]] const scope_for<Op, T> scope;
    const std::uint64_t origin = state.position;
    const index_range tiles = whole_tiles(origin, n);
    fold_within_tile(state, in, tiles.first);
    const order_type order = state.order;
    const auto up_sweep = [&](tile_type& tile, std::size_t first, std::size_t at) {
      In next = advanced(in, first);
      for (std::size_t i = 0; i + 1 < strip_size; ++i, ++next) {
        tile.push(order, read(next, origin + first + i), at + i);
      }
      return tile.push(order, read(next, origin + first + strip_size - 1), at + strip_size - 1);
    };
    scan_tiles<scope_for<Op, T>>(
        team_for(limit, tiles.count, chunk_size), state, tiles, chunk_size,
        [&] { return folding_stage<decltype(up_sweep)>{up_sweep}; }, totals);
    const std::size_t done = tiles.first + tiles.count;
    fold_within_tile(state, advanced(in, done), n - done);
  }

 private:
  // Buffers start as copies of a real partial, since the type may have no default constructor.
  struct slot {
    partial_type partial;
  };

  template <class In>
  static value_type read(const In& in, std::uint64_t index) {
    return static_cast<value_type>(detail::lift_at<T, Op>(in, index));
  }

  template <class Out>
  static void write(const Out& out, value_type value) {
    if constexpr (std::same_as<T, int128> &&
                  !lowers<Op, T>) {  // one instruction, where 128 bits take a slow call
      if (const auto low = static_cast<std::int64_t>(value); low == value) {
        *out = static_cast<std::iter_value_t<Out>>(low);
        return;
      }
    }
    *out = detail::lower<std::iter_value_t<Out>, Op>(static_cast<T>(std::move(value)));
  }

  // Every thread count runs this one copy of these two loops. A compiler that fuses an operator's
  // multiplies and adds could otherwise do so differently in each place that it is inlined.
  template <class In>
  [[gnu::noinline]] static void make_partials(const order_type& order, tile_type& tile,
                                              std::uint64_t position, In in, slot* partials,
                                              std::size_t n) {
    tile_type local = std::move(tile);  // so that it can live in registers
    for (std::size_t i = 0; i < n; ++i, ++in) {
      prefetch_ahead(in);
      partials[i].partial = local.push(order, read(in, position + i), position + i);
    }
    tile = std::move(local);
  }

  template <class Out>
  [[gnu::noinline]] static void write_outputs(state_type& state, const slot* partials, Out out,
                                              std::size_t n, bool exclusive) {
    const std::uint64_t position = state.position;
    if (exclusive) {
      write(out, *state.last);
      ++out;
    }
    for (std::size_t i = 0; i < n; ++i) {
      value_type output = state.carry.output(state.order, partials[i].partial, position + i);
      if (i + 1 == n) {
        state.last = output;
        if (exclusive) break;
      }
      prefetch_ahead(out);
      write(out, std::move(output));
      ++out;
    }
    state.position += n;
  }

  template <class It>
  [[gnu::always_inline]] static void prefetch_ahead(const It& it) {
    if constexpr (std::contiguous_iterator<It>) simd::prefetch_ahead(std::to_address(it));
  }

  template <class In, class Out>
  struct stage {
    const order_type& order;
    In in;
    Out out;
    std::uint64_t origin;  // the position of `in`
    bool exclusive;
    std::vector<slot> buffer;

    partial_type up_sweep(tile_type& tile, std::size_t first, std::size_t at) {
      make_partials(order, tile, origin + first, advanced(in, first), &buffer[at], strip_size);
      return buffer[at + strip_size - 1].partial;
    }
    void down_sweep(state_type& state, index_range chunk, std::size_t to) {
      const std::size_t at = to - strip_size;
      write_outputs(state, &buffer[at], advanced(out, chunk.first + at), strip_size, exclusive);
    }
  };

  template <class In, class Out>
  static void scan_serially(state_type& state, In in, Out out, std::size_t n, bool exclusive) {
    if (n == 0) return;
    if constexpr (order_type::exact) {  // the plain loop: one call for each element
      value_type running = order::join(state.order, state.last, read(in, state.position));
      write(out, exclusive ? *state.last : running);
      const std::uint64_t origin = state.position;
      for (std::size_t i = 1; i < n; ++i) {
        value_type next = state.order.combine(running, read(++in, origin + i));
        write(++out, exclusive ? std::move(running) : next);
        running = std::move(next);
      }
      state.jump(std::move(running), n);
    } else {
      std::vector<slot> strip(std::min(n, strip_size),
                              {state.order.lift(read(in, state.position))});
      for (std::size_t at = 0; at < n; at += strip_size) {
        const std::size_t count = std::min(strip_size, n - at);
        make_partials(state.order, state.tile, state.position, advanced(in, at), strip.data(),
                      count);
        write_outputs(state, strip.data(), advanced(out, at), count, exclusive);
      }
    }
  }

  // Of the outputs, only two leave a mark on the state: the last, and the last that ends a block.
  template <class In>
  static void fold_within_tile(state_type& state, In in, std::size_t n) {
    for (; n > 0; --n, ++in, ++state.position) {
      const partial_type partial =
          state.tile.push(state.order, read(in, state.position), state.position);
      if (n == 1 || (n <= order::block_size && order::ends(order::block_size, state.position))) {
        state.last = state.carry.output(state.order, partial, state.position);
      }
    }
  }
};

}  // namespace upsweep::detail
UPSWEEP_END_OPTIONALS
