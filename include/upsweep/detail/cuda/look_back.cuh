// Merrill and Garland's decoupled look-back on two levels, each run by one warp.
//
// A tile's total waits for nothing, and a group's total only for its tiles' totals. So a tile is
// two hops from all that it needs, however many are in flight. Timing decides which carry a fold
// starts from, but every carry is itself that same left-to-right fold, so no bit depends on it.
#pragma once

#include <cstdint>

#include <upsweep/detail/cuda/tile_status.cuh>
#include <upsweep/detail/cuda/warp_fold.cuh>

namespace upsweep::cuda::detail {

// Between polls: about one trip to the L2 cache, which keeps waiting warps from crowding out the
// stores that they wait for. An estimate, not a measurement.
inline constexpr unsigned poll_pause_ns = 200;

/// Where a tile lies.
struct tile_place {
  std::uint64_t start;  // its first element
  unsigned count;
  unsigned index;  // among the tiles of its array or segment
  bool last;       // no tile follows it there

  UPSWEEP_DEVICE unsigned slot() const { return static_cast<unsigned>(start / tile_size); }
  UPSWEEP_DEVICE unsigned in_group() const { return index % group_tiles; }
  UPSWEEP_DEVICE unsigned group() const { return index / group_tiles; }
  UPSWEEP_DEVICE bool hands_on_group() const { return !last && in_group() == group_tiles - 1; }
  UPSWEEP_DEVICE unsigned group_slot() const {
    return (slot() - in_group() + group_tiles - 1) / group_tiles;
  }
};

/// Tile `index` of the array or segment from `head` up to `end`.
UPSWEEP_DEVICE tile_place tile_of(std::uint64_t head, std::uint64_t end, unsigned index) {
  const std::uint64_t start = head + std::uint64_t{index} * tile_size;
  const auto count = static_cast<unsigned>(least<std::uint64_t>(end - start, tile_size));
  return {start, count, index, start + count == end};
}

template <class Form>
struct look_back_storage {
  cells<typename Form::partial, group_tiles> tile_totals;
  cells<typename Form::partial, warp_size> group_totals;
  maybe<typename Form::partial> tiles;  // the results
  maybe<typename Form::carry> groups;
};

/// Sets storage.tiles, from lane 0, to the total of the group's earlier tiles.
template <class Form>
UPSWEEP_DEVICE void look_back_in_group(const Form& form, const tile_status<Form>& status,
                                       const tile_place& tile, look_back_storage<Form>& storage) {
  static_assert(group_tiles == 2 * warp_size);
  using partial = typename Form::partial;
  const unsigned lane = threadIdx.x % warp_size;
  const unsigned count = tile.in_group();
  if (count == 0) {
    if (lane == 0) storage.tiles = {};
    return;
  }

  const descriptor<partial>* totals = status.tile_totals + (tile.slot() - count);
  descriptor<partial> low{};
  descriptor<partial> high{};
  bool needs_low = lane < count;
  bool needs_high = lane + warp_size < count;
  for (;;) {
    if (needs_low) low = totals[lane].fetch();
    if (needs_high) high = totals[lane + warp_size].fetch();
    needs_low = needs_low && !low.complete();
    needs_high = needs_high && !high.complete();
    if (!needs_low && !needs_high) break;
    __nanosleep(poll_pause_ns);
  }
  storage.tile_totals[lane] = low.value();
  storage.tile_totals[lane + warp_size] = high.value();
  __syncwarp();

  if constexpr (folds_by_warp<Form>) {
    detail::fold_by_warp<Form, group_tiles / warp_size>(storage.tile_totals.items, count);
    if (lane == 0) storage.tiles = storage.tile_totals[count - 1];
  } else if (lane == 0) {
    partial run = storage.tile_totals[0];
    constexpr unsigned batch = std::is_arithmetic_v<partial> ? 8 : 1;  // loads ahead of the chain
    UPSWEEP_UNROLL(batch)
    for (unsigned i = 1; i < count; ++i) run = form.combine(run, storage.tile_totals[i]);
    storage.tiles = run;
  }
}

/// Sets storage.groups, from one lane, to the carry into the tile's group. Lane k watches the
/// group k + 1 back; the nearest carry is brought forward through the totals after it. The 32
/// groups are 2,048 tiles, twice what an H100 holds, so a carry is seldom waited for.
template <class Form>
UPSWEEP_DEVICE void look_back_over_groups(const Form& form, const tile_status<Form>& status,
                                          const tile_place& tile,
                                          const maybe<typename Form::value>& init,
                                          look_back_storage<Form>& storage) {
  using carry = typename Form::carry;
  const unsigned lane = threadIdx.x % warp_size;
  const unsigned count = tile.group();
  const unsigned slot = tile.group_slot() - 1 - lane;
  descriptor<carry> published{};
  descriptor<typename Form::partial> total{};
  unsigned nearest = 0;
  for (bool polls = lane < count;;) {
    if (polls) {
      published = status.group_carries[slot].fetch();
      total = status.group_totals[slot].fetch();
    }
    // Just before the first group, the carry is init.
    const unsigned carries = __ballot_sync(all_lanes, lane == count || published.complete());
    nearest = carries != 0 ? __ffs(static_cast<int>(carries)) - 1 : warp_size;
    polls = carries == 0 || (lane < nearest && !total.complete());
    if (__ballot_sync(all_lanes, polls) == 0) break;
    __nanosleep(poll_pause_ns);
  }
  storage.group_totals[lane] = total.value();
  __syncwarp();

  if (lane != nearest) return;
  maybe<carry> run;
  if (lane != count) {
    run = published.value();
  } else if (init) {
    run = form.start(*init);
  }
  UPSWEEP_UNROLL(1)
  for (unsigned i = nearest; i != 0; --i) run = form.after(run, storage.group_totals[i - 1]);
  storage.groups = run;
}

}  // namespace upsweep::cuda::detail
