// The tile engine: the pipelined blocked scan, for any order and any kernel.
//
// The up-sweep turns a chunk's inputs into partials, each of which depends on its own tile alone,
// and leaves the chunk in cache. The spine needs only the tiles' totals. The down-sweep adds the
// carry.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include <upsweep/detail/operators/scope.hpp>
#include <upsweep/detail/parallel/blocked_scan.hpp>
#include <upsweep/order/accumulator.hpp>

UPSWEEP_BEGIN_OPTIONALS
namespace upsweep::detail {

// Strips of 256 numbers ran within 5% of a streaming copy; 128 and 1,024 were slower.
inline constexpr std::size_t strip_size = 256;

/// Whether to write an output of `bytes`, in runs of `run_bytes`, without reading its cache lines
/// first. From 16 MiB it would push itself and its input out of most caches, and from 1 KiB most
/// of a run is whole lines.
constexpr bool bypasses_cache(std::size_t bytes, std::size_t run_bytes) {
  return bytes >= (std::size_t{16} << 20) && run_bytes >= 1024;
}

/// The tiles in a chunk of elements of `bytes` each.
constexpr std::size_t tiles_per_chunk(std::size_t bytes) {
  return std::clamp<std::size_t>(chunk_bytes / (order::tile_size * bytes), 1, 8);
}

/// The whole tiles among the `n` elements that follow `position`.
inline index_range whole_tiles(std::uint64_t position, std::size_t n) {
  const std::size_t head = std::min(n, order::until_start(order::tile_size, position));
  return {head, (n - head) / order::tile_size * order::tile_size};
}

/// Advances `state`, which is at the start of a tile, over `tiles`, in chunks of `chunk_size`.
/// `make_stage()` gives each thread an object with two calls:
///   up_sweep(tile, first, at)     stages a strip from input `first` at offset `at` of the chunk,
///                                 and returns its last partial;
///   down_sweep(state, chunk, to)  writes the staged chunk, at least up to offset `to`. `state` is
///                                 the thread's own copy, which began at the chunk's start.
/// If `totals` is not null, each tile's total is appended to it. Each thread holds a Scope.
/// `strip` divides a tile.
template <class Scope = no_scope, class Order, class MakeStage>
void scan_tiles(threads team, order::accumulator<Order>& state, index_range tiles,
                std::size_t chunk_size, const MakeStage& make_stage,
                std::vector<typename Order::partial_type>* totals = nullptr,
                std::size_t strip = strip_size) {
  blocked_scan(team, tiles, chunk_size, [&](scan_thread& thread) {
    [[maybe_unused]] const Scope scope;
    auto stage = make_stage();
    typename Order::tile tile;
    std::vector<typename Order::partial_type> chunk_totals;
    chunk_totals.reserve(chunk_size / order::tile_size);
    std::optional<order::accumulator<Order>> carry;

    const auto up_sweep = [&](index_range chunk, std::size_t at) {
      auto partial = stage.up_sweep(tile, chunk.first + at, at);
      if ((at + strip) % order::tile_size == 0) chunk_totals.push_back(std::move(partial));
    };
    const auto spine = [&](index_range) {
      carry.emplace(state);
      for (const auto& total : chunk_totals) state.skip(total);
      if (totals) totals->insert(totals->end(), chunk_totals.begin(), chunk_totals.end());
      chunk_totals.clear();
    };
    const auto down_sweep = [&](index_range chunk, std::size_t at) {
      stage.down_sweep(*carry, chunk, at + strip);
    };
    thread.run_pipelined(strip, up_sweep, spine, down_sweep);
  });
}

/// A stage that writes nothing, for a reduction. `up_sweep` is its only work.
template <class UpSweep>
struct folding_stage {
  UpSweep up_sweep;

  template <class State>
  static void down_sweep(State&, index_range, std::size_t) {}
};

}  // namespace upsweep::detail
UPSWEEP_END_OPTIONALS
