// Scans with an operator that rounds, compiled with the caller's code.
//
// Whole blocks go through two loops: one stages their partials, and one adds the carry. Every
// thread count runs the one copy of each. A compiler that fuses an operator's multiplies and adds
// could otherwise do so differently in each place that it is inlined.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include <upsweep/detail/memory/room.hpp>
#include <upsweep/detail/operators/scope.hpp>
#include <upsweep/detail/scan/engine.hpp>
#include <upsweep/detail/scan/slice_loops.hpp>

UPSWEEP_BEGIN_OPTIONALS
namespace upsweep::detail {

/// The calls are those of exact_scan. A team starts at the start of a tile.
template <class T, class Op>
class rounding_scan {
  using loops = slice_loops<T, Op>;
  using order_type = typename loops::order_type;
  using state_type = order::accumulator<order_type>;
  using tile_type = typename order_type::tile;
  using value_type = typename order_type::value_type;
  using partial_type = typename order_type::partial_type;

  static constexpr std::size_t block = order::block_size;

  // Of `long double`, which takes longer to load or store than to add.
  static constexpr bool sums = loops::sums;

 public:
  template <class In, class Out>
  [[gnu::noinline]] static void scan_alone(state_type& state, In in, Out out, std::size_t n,
                                           bool exclusive) {
    room<partial_type, stack_room> strip(std::min(n, strip_size),
                                         [&] { return sample(state, in); });
    for (std::size_t count = 0; n > 0;
         n -= count, in = advanced(in, count), out = advanced(out, count)) {
      count = whole_blocks(state.position, n, strip_size);
      if (count > 0) {
        stage(state.order, state.tile, state.position, in, strip.data(), count);
        finish(state, strip.data(), out, count, exclusive);
      } else {
        count = 1;
        value_type value = loops::read(in, state.position);
        if (exclusive) loops::write(out, *state.last);
        state.push(std::move(value));
        if (!exclusive) loops::write(out, *state.last);
      }
    }
  }

  template <class In, class Out>
  static void scan_together(threads team, std::size_t chunk_size, state_type& state, In in, Out out,
                            std::size_t n, bool exclusive) {
    const std::uint64_t origin = state.position;
    const index_range tiles = whole_tiles(origin, n);
    const order_type order = state.order;
    partial_type filler = sample(state, in);
    scan_tiles<scope_for<Op, T>>(team, state, tiles, chunk_size, [&] {
      return sweeps<In, Out>{order,  in,        out,
                             origin, exclusive, {chunk_size, [&] { return filler; }}};
    });
    if (tiles.count == n) return;
    scan_alone(state, advanced(in, tiles.count), advanced(out, tiles.count), n - tiles.count,
               exclusive);
  }

  /// Of the outputs, only two leave a mark on the state: the last, and the last that ends a block.
  template <class In>
  [[gnu::noinline]] static void fold_alone(state_type& state, In in, std::size_t n,
                                           std::vector<partial_type>* totals) {
    for (std::size_t count = 0; n > 0; n -= count, in = advanced(in, count)) {
      const std::uint64_t position = state.position;
      count = whole_blocks(position, n, order::tile_size);
      if (count > 0) {
        const partial_type total = stage(state.order, state.tile, position, in, nullptr, count);
        state.skip(total, count);
        if (totals != nullptr && count == order::tile_size) totals->push_back(total);
      } else {
        count = 1;
        state.push(loops::read(in, position));
      }
    }
  }

  template <class In>
  static void fold_together(threads team, std::size_t chunk_size, state_type& state, In in,
                            std::size_t n, std::vector<partial_type>* totals) {
    const std::uint64_t origin = state.position;
    const index_range tiles = whole_tiles(origin, n);
    const order_type order = state.order;
    const auto up_sweep = [&](tile_type& tile, std::size_t first, std::size_t) {
      return stage(order, tile, origin + first, advanced(in, first), nullptr, strip_size);
    };
    scan_tiles<scope_for<Op, T>>(
        team, state, tiles, chunk_size, [&] { return folding_stage<decltype(up_sweep)>{up_sweep}; },
        totals);
    fold_alone(state, advanced(in, tiles.count), n - tiles.count, nullptr);
  }

 private:
  template <class In>
  static partial_type sample(const state_type& state, const In& in) {
    return state.order.lift(loops::read(in, state.position));
  }

  /// How many of `n` elements from `position` are whole blocks that start there, within one `unit`.
  static std::size_t whole_blocks(std::uint64_t position, std::size_t n, std::size_t unit) {
    return position % block != 0 ? 0 : std::min(n / block * block, unit - position % unit);
  }

  /// Returns the last partial. With a `nullptr`, it keeps no other.
  template <class In, class Slots>
  [[gnu::noinline]] static partial_type stage(const order_type& order, tile_type& tile,
                                              std::uint64_t position, In in, Slots partials,
                                              std::size_t n) {
    const auto keep = [&]([[maybe_unused]] const partial_type& partial) {
      if constexpr (std::is_pointer_v<Slots>) *partials++ = partial;
    };
    tile_type local = std::move(tile);  // so that it can live in registers
    const auto stage_block = [&] {
      if constexpr (loops::tiled) {
        T prefix = loops::read(in, position);
#pragma GCC unroll 5
        for (std::size_t k = 1; k < block; ++k) {
          keep(prefix);
          prefix = order.combine(prefix, loops::read(++in, position + k));
        }
        return local.end_block(order, prefix, position + block - 1);
      } else if constexpr (sums) {
        std::uint64_t index = position;
        const T partial =
            loops::sum_block(order, local.run, loops::read(in, index), block, [&](T earlier) {
              keep(earlier);
              return loops::read(++in, ++index);
            });
        local.run = order::ends(order::tile_size, position + block - 1) ? tile_type().run : partial;
        return partial;
      } else {
        for (std::size_t k = 0; k + 1 < block; ++k, ++in) {
          keep(local.push(order, loops::read(in, position + k), position + k));
        }
        return local.push(order, loops::read(in, position + block - 1), position + block - 1);
      }
    };
    for (const std::uint64_t end = position + n;; ++in) {
      if (position >= prefetched_from) detail::prefetch_beyond(in, block);
      partial_type total = stage_block();
      keep(total);
      if ((position += block) == end) {
        tile = std::move(local);
        return total;
      }
    }
  }

  template <class Out>
  [[gnu::noinline]] static void finish(state_type& state, const partial_type* partials, Out out,
                                       std::size_t n, bool exclusive) {
    const auto emit = [&](value_type output) {
      loops::write(out, std::move(output));
      ++out;
    };
    if (exclusive) emit(*state.last);
    for (const partial_type* const end = partials + n; partials != end; partials += block) {
      if (state.position >= prefetched_from) detail::prefetch_beyond(out, block);
      bool done = false;
      if constexpr (loops::tiled) {
        if ((done = state.carry.before_block.has_value())) {
          T before = *state.carry.before_block;
#pragma GCC unroll 5
          for (std::size_t k = 0; k + 1 < block; ++k) {
            emit(state.order.combine(before, partials[k]));
          }
        }
      }
      std::conditional_t<sums, typename order_type::carry, decltype((state.carry))> carry =
          state.carry;
      for (std::size_t k = 0; !done && k + 1 < block; ++k) {
        emit(carry.output(state.order, partials[k], k));
      }
      state.skip(partials[block - 1], block);
      if (!exclusive || partials + block != end) emit(*state.last);
    }
  }

  /// One thread's buffer. See scan_tiles().
  template <class In, class Out>
  struct sweeps {
    const order_type& order;
    In in;
    Out out;
    std::uint64_t origin;  // the position of `in`
    bool exclusive;
    room<partial_type> buffer;

    partial_type up_sweep(tile_type& tile, std::size_t first, std::size_t at) {
      return stage(order, tile, origin + first, advanced(in, first), buffer.data() + at,
                   strip_size);
    }
    void down_sweep(state_type& state, index_range chunk, std::size_t to) {
      const std::size_t at = to - strip_size;
      finish(state, buffer.data() + at, advanced(out, chunk.first + at), strip_size, exclusive);
    }
  };
};

}  // namespace upsweep::detail
UPSWEEP_END_OPTIONALS
