// The kernel of a segmented scan.
//
// A segment's blocks, tiles and groups count from its own start, so they do not line up with the
// array's. Each thread block takes a window of 4096 elements, and each thread the blocks that start
// among its 16. Only the last of those can be full, so a thread has at most one total, and a
// segment's totals fall to neighbouring threads.
//
// Only the *leading* segment, which holds the window's first element, has a past in other windows.
// A tile that is still open at the end of a window hands its running total to the next. That tile
// began in the window, so this total waits for nothing.
#pragma once

#include <cstdint>

#include <upsweep/detail/cuda/heads.cuh>
#include <upsweep/detail/cuda/tile_scan.cuh>

namespace upsweep::cuda::detail {

/// The tile status, followed by a descriptor for each window's open tile.
template <class Form>
std::size_t segmented_bytes(std::uint64_t windows) {
  if (windows <= 1) return 0;
  return tile_status<Form>::bytes(windows) + windows * sizeof(descriptor<typename Form::partial>);
}

template <class Form, class Arrays, class Offset>
struct segmented_kernel {
  using partial = typename Form::partial;
  using scanner = block_scanner<Form, Arrays>;

  /// The tile of the leading segment's first block in the window. Its totals start the row.
  struct leading_tile {
    tile_place place;
    int origin;             // its start, counted from the window's
    bool exists;            // or else the segment ends within a block of the previous window
    maybe<partial> before;  // the total of its blocks in the previous window

    UPSWEEP_DEVICE unsigned full_blocks() const {
      return place.count / block_size - (block_size - 1 - origin) / block_size;
    }
  };

  struct storage : tile_storage<Form, Arrays> {
    window_heads heads;
    leading_tile lead;
    unsigned open_blocks;  // of a later tile that the next window continues or follows
    unsigned begin;        // of the first block
    unsigned end;          // of the last
  };

  static constexpr unsigned threads = tile_blocks;
  static constexpr unsigned resident_blocks = blocks_that_fit<Form, Arrays>(threads, 40, 64, 128);

  job<Form, Arrays> work;
  tile_status<Form> status;
  descriptor<partial>* open_tiles;
  offsets<Offset> list;

  UPSWEEP_DEVICE void run(storage& shared) const {
    const unsigned slot = status.claim(shared.slot);
    const std::uint64_t window = std::uint64_t{slot} * tile_size;
    const auto count = static_cast<unsigned>(least<std::uint64_t>(work.size - window, tile_reach));
    const scanner blocks(work, shared.buffers, window);

    // In place, a neighbour may be writing the few elements at either edge that go unused here.
    blocks.template start_load<threads>(count);
    const std::uint64_t leading = shared.heads.mark(list, window, count);
    if (threadIdx.x == threads - 1) shared.lead = leading_tile_of(leading, window);
    finish_copies();
    __syncthreads();
    const segment_block first = shared.heads.first_block(shared.lead.origin);
    if (threadIdx.x == 0) shared.begin = first.first;
    total_block(shared, blocks, first.last(), count);
    __syncthreads();

    const unsigned warp = threadIdx.x / warp_size;
    if (warp == 2) hand_on_open_tile(shared, slot);
    if (first.first < count && first.ends_segment() && !first.in_leading_tile()) {
      detail::fold_by_thread(work.form, &shared.totals[threadIdx.x - first.in_tile()],
                             first.in_tile());
    }
    if (warp < 2 && shared.lead.exists) look_back(shared, slot);
    __syncthreads();
    if (shared.lead.exists) {
      detail::hand_on_carry(work.form, status, shared.lead.place, shared.look_back);
    }

    write_blocks(shared, blocks, first, least(count, (threadIdx.x + 1) * block_size));
    __syncthreads();
    blocks.template store<threads>(shared.begin, shared.end);
  }

  UPSWEEP_DEVICE leading_tile leading_tile_of(std::uint64_t segment, std::uint64_t window) const {
    const std::uint64_t head = start_of(list, segment);
    const std::uint64_t end = start_of(list, segment + 1);
    const std::uint64_t skipped = (window - head + block_size - 1) / block_size * block_size;
    const tile_place place = tile_of(head, end, static_cast<unsigned>(skipped / tile_size));
    return {place, static_cast<int>(place.start - window), head + skipped < end, {}};
  }

  UPSWEEP_DEVICE static std::uint64_t index_of(const storage& shared, const segment_block& block) {
    const std::uint64_t tiles = block.leads ? shared.lead.place.index : 0;
    return tiles * tile_size + block.rank * block_size;
  }

  /// Totals the thread's last block, if it is full. The last thread's also ends the window.
  UPSWEEP_DEVICE static void total_block(storage& shared, const scanner& blocks,
                                         const segment_block& last, unsigned count) {
    const bool full = last.first < count && last.count() == block_size;
    if (full) {
      shared.totals[threadIdx.x] = blocks.template total<1>(last.first, index_of(shared, last));
    }
    if (threadIdx.x != threads - 1) return;
    const bool open = full && !last.ends_segment() && !last.in_leading_tile();
    shared.open_blocks = open ? last.in_tile() + 1 : 0;
    shared.end = least(count, last.first + last.count());
  }

  /// By one warp. A segment that starts with the first thread has its whole first tile here.
  UPSWEEP_DEVICE void hand_on_open_tile(storage& shared, unsigned slot) const {
    const unsigned blocks = shared.open_blocks;
    if (blocks == 0) return;
    detail::fold_by_warp(work.form, shared.totals, tile_blocks - blocks, blocks);
    if (threadIdx.x % warp_size != 0) return;
    (blocks == tile_blocks ? status.tile_totals : open_tiles)[slot].publish(
        shared.totals[tile_blocks - 1]);
  }

  /// By the first two warps, for the leading tile.
  UPSWEEP_DEVICE void look_back(storage& shared, unsigned slot) const {
    leading_tile& lead = shared.lead;
    if (threadIdx.x >= warp_size) {
      return detail::look_back_over_groups(work.form, status, lead.place, work.init,
                                           shared.look_back);
    }
    if (threadIdx.x == 0 && lead.origin < 0) {
      lead.before = detail::await(open_tiles[slot - 1]);
      if (lead.full_blocks() != 0) {
        shared.totals[0] = work.form.combine(*lead.before, shared.totals[0]);
      }
    }
    __syncwarp();
    detail::share_tile_total(work.form, status, lead.place, shared.totals, lead.full_blocks(),
                             shared.look_back);
    detail::look_back_in_group(work.form, status, lead.place, shared.look_back);
  }

  UPSWEEP_DEVICE history<Form> past_of(const storage& shared, const segment_block& block) const {
    history<Form> past{{}, {}, {}, block.in_tile() == tile_blocks - 1};
    if (block.in_tile() != 0) {
      past.blocks = threadIdx.x != 0 ? shared.totals[threadIdx.x - 1] : *shared.lead.before;
    }
    const look_back_storage<Form>& found = shared.look_back;
    if (!block.leads) {
      if (work.init) past.groups = work.form.start(*work.init);
    } else if (block.in_leading_tile()) {
      past.groups = found.groups;
      past.tiles = found.tiles;
    } else if (shared.lead.place.hands_on_group()) {
      past.groups = work.form.after(found.groups, found.through_tile(work.form));
    } else {
      past.groups = found.groups;
      past.tiles = found.through_tile(work.form);
    }
    return past;
  }

  /// Writes `block`, and those after it that start below `limit`.
  UPSWEEP_DEVICE void write_blocks(const storage& shared, const scanner& blocks,
                                   segment_block block, unsigned limit) const {
    UPSWEEP_UNROLL(1)
    for (; block.first < limit; block = block.at_head(block.count())) {
      blocks.template write<1>(block.first, index_of(shared, block), block.count(),
                               past_of(shared, block));
    }
  }
};

}  // namespace upsweep::cuda::detail
