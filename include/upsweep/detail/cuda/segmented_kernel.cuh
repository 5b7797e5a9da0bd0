// The kernel of a segmented scan.
//
// A segment's blocks, tiles and groups count from its own start, so they do not line up with the
// array's. Each thread block takes a window of 4096 elements and scans the tiles that start there:
// at most one of the first segment, one of the last, and all of each short segment between. That
// is under 8192 elements, however the segments fall.
#pragma once

#include <cstdint>

#include <upsweep/detail/cuda/offsets.cuh>
#include <upsweep/detail/cuda/tile_scan.cuh>

namespace upsweep::cuda::detail {

template <class Form, class Arrays, class Offset>
struct segmented_kernel {
  struct storage : tile_storage<Form, Arrays> {
    std::uint64_t outer_segments[2];  // those of the window's last and first elements
  };

  static constexpr unsigned threads = block_threads;
  // Four blocks leave 64 registers each, for the 64-bit positions that the searches hold.
  static constexpr unsigned resident_blocks = least(scan_kernel<Form, Arrays>::resident_blocks, 4U);

  job<Form, Arrays> work;
  tile_status<Form> status;
  offsets<Offset> list;

  UPSWEEP_DEVICE void run(storage& shared) const {
    const std::uint64_t window = std::uint64_t{status.claim(shared.slot)} * tile_size;
    const unsigned warp = threadIdx.x / warp_size;
    if (warp < 2) {
      const std::uint64_t position = warp == 0 ? least(window + tile_size, work.size) - 1 : window;
      const std::uint64_t segment = find_segment_by_warp(list, position);
      if (threadIdx.x % warp_size == 0) shared.outer_segments[warp] = segment;
    }
    __syncthreads();
    const std::uint64_t last = shared.outer_segments[0];
    const std::uint64_t first = shared.outer_segments[1];

    // The last segment goes first, since later windows wait for its total.
    UPSWEEP_UNROLL(1)
    for (unsigned k = 0; k < (first == last ? 1 : 2); ++k) {
      scan_outer_tile(shared, window, shared.outer_segments[k]);
      __syncthreads();
    }
    if (last - first > 1) scan_short_segments(shared, first + 1, last - 1);
  }

  /// Scans the tile of `segment` that starts in the window, if one does.
  UPSWEEP_DEVICE void scan_outer_tile(storage& shared, std::uint64_t window,
                                      std::uint64_t segment) const {
    const std::uint64_t head = start_of(list, segment);
    const std::uint64_t end = start_of(list, segment + 1);
    const std::uint64_t index = head < window ? tiles_in(window - head) : 0;
    if (head + index * tile_size >= end) return;
    const tile_place tile = tile_of(head, end, static_cast<unsigned>(index));
    tile_scanner<Form, Arrays>(work, shared, tile.start).scan_tile(status, tile);
  }

  /// A block of a short segment. Positions count from the first short segment.
  struct short_block {
    std::uint64_t segment;
    unsigned head;  // of the segment
    unsigned end;
    unsigned first;  // of the block
  };

  UPSWEEP_DEVICE short_block block_at(unsigned position, std::uint64_t origin, std::uint64_t low,
                                      std::uint64_t high) const {
    // Where segments are tiny, the walk backwards nearly always wants the very next one.
    const std::uint64_t segment = start_of(list, high) <= origin + position
                                      ? high
                                      : find_segment(list, origin + position, low, high);
    const auto head = static_cast<unsigned>(start_of(list, segment) - origin);
    const auto end = static_cast<unsigned>(start_of(list, segment + 1) - origin);
    return {segment, head, end, position - (position - head) % block_size};
  }

  /// Scans the segments from `low` to `high`, which together are less than a tile. As with windows
  /// and tiles, each thread takes the blocks that start among its 16 elements. Only the last of
  /// them can be full, and a segment's full blocks fall to neighbouring threads.
  UPSWEEP_DEVICE void scan_short_segments(storage& shared, std::uint64_t low,
                                          std::uint64_t high) const {
    const std::uint64_t origin = start_of(list, low);
    const auto count = static_cast<unsigned>(start_of(list, high + 1) - origin);
    const tile_scanner<Form, Arrays> scanner(work, shared, origin);
    const unsigned thread = threadIdx.x;
    const unsigned first = thread * block_size;
    const bool busy = first < count;

    scanner.load(count);
    short_block block{};
    if (busy) block = block_at(least(first + block_size, count) - 1, origin, low, high);
    __syncthreads();
    if (block.first + block_size <= block.end) {
      shared.totals[thread] =
          scanner.template block_total<1>(block.first, block.first - block.head);
    }
    __syncthreads();
    if (block.first == block.head)
      scanner.fold_totals(thread, (block.end - block.head) / block_size);
    __syncthreads();

    history<Form> past{};
    if (work.init) past.groups = work.form.start(*work.init);
    while (busy && block.first >= first) {
      past.blocks = {};
      if (block.first != block.head) past.blocks = shared.totals[thread - 1];
      scanner.template write_block<1>(block.first, block.first - block.head,
                                      least(block.end - block.first, block_size), past);
      if (block.first == first || block.first != block.head) break;
      block = block_at(block.first - 1, origin, low, block.segment - 1);
    }
    __syncthreads();
    scanner.store(count);
  }
};

}  // namespace upsweep::cuda::detail
