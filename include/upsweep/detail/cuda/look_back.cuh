// Merrill and Garland's decoupled look-back on two levels, each run by one warp.
//
// A tile's total waits for nothing, and a group's total only for its tiles' totals. So a tile is
// two hops from all that it needs, however many are in flight. Timing decides which carry a fold
// starts from, but every carry is itself that same left-to-right fold, so no bit depends on it.
#pragma once

#include <cstdint>

#include <upsweep/detail/cuda/fold.cuh>
#include <upsweep/detail/cuda/tile_status.cuh>

namespace upsweep::cuda::detail {

// Between polls: about one trip to the L2 cache, which keeps waiting warps from crowding out the
// stores that they wait for. An estimate, not a measurement.
inline constexpr unsigned poll_pause_ns = 200;

template <class T>
UPSWEEP_DEVICE T await(const descriptor<T>& source) {
  descriptor<T> copy = source.fetch();
  for (; !copy.complete(); copy = source.fetch()) __nanosleep(poll_pause_ns);
  return copy.value();
}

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
  using partial = typename Form::partial;

  totals_row<Form, group_tiles> tile_totals;
  cells<partial, warp_size> group_totals;
  cells<partial> own;    // the tile's total, unless it is the last
  maybe<partial> tiles;  // the results
  maybe<typename Form::carry> groups;

  /// The total of the group up to the end of this tile.
  UPSWEEP_DEVICE partial through_tile(const Form& form) const {
    return detail::join(form, tiles, own[0]);
  }
};

/// The first warp folds the totals of the tile's last `blocks` full blocks, and publishes the last.
template <class Form>
UPSWEEP_DEVICE void share_tile_total(const Form& form, const tile_status<Form>& status,
                                     const tile_place& tile, totals_row<Form, tile_blocks>& totals,
                                     unsigned blocks, look_back_storage<Form>& storage) {
  if (blocks == 0) return;
  detail::fold_by_warp(form, totals, 0, blocks);
  if (threadIdx.x != 0 || tile.last) return;
  storage.own[0] = totals[blocks - 1];
  status.tile_totals[tile.slot()].publish(storage.own[0]);
}

/// The first warp sets storage.tiles to the total of the group's earlier tiles. The last tile of a
/// group then publishes the group's.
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

  if constexpr (Form::exact || chained<Form>) {
    detail::fold_by_warp(form, storage.tile_totals, 0, count);
    if (lane == 0) storage.tiles = storage.tile_totals[count - 1];
  } else if (lane == 0) {
    partial run = storage.tile_totals[0];
    UPSWEEP_UNROLL(cheap<Form> ? 16 : 1)  // loads run ahead of the chain
    for (unsigned i = 1; i < count; ++i) run = form.combine(run, storage.tile_totals[i]);
    storage.tiles = run;
  }
  if (lane == 0 && tile.hands_on_group()) {
    status.group_totals[tile.group_slot()].publish(storage.through_tile(form));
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
  UPSWEEP_UNROLL(cheap<Form> ? 4 : 1)
  for (unsigned i = nearest; i != 0; --i) run = form.after(run, storage.group_totals[i - 1]);
  storage.groups = run;
}

/// After both look-backs and a barrier, the last tile of a group publishes the carry out of it.
template <class Form>
UPSWEEP_DEVICE void hand_on_carry(const Form& form, const tile_status<Form>& status,
                                  const tile_place& tile, const look_back_storage<Form>& storage) {
  if (threadIdx.x != 0 || !tile.hands_on_group()) return;
  status.group_carries[tile.group_slot()].publish(
      form.after(storage.groups, storage.through_tile(form)));
}

}  // namespace upsweep::cuda::detail
