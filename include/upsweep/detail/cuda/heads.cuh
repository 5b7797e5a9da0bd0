// Where segments start within a window of 4096 elements, and so where a thread's blocks of 16 lie.
#pragma once

#include <cstdint>

#include <upsweep/cuda/block_scan.cuh>
#include <upsweep/detail/cuda/offsets.cuh>
#include <upsweep/detail/cuda/staging.cuh>

namespace upsweep::cuda::detail {

/// A block of a segment, among those that start in one thread's 16 positions of the window.
struct segment_block {
  unsigned first;
  unsigned heads;  // bit k is set if another segment starts, or the last ends, at first + 1 + k
  unsigned rank;  // the blocks before it: from its segment's start, or else from the leading tile's
  bool leads;     // its segment holds the window's first element

  UPSWEEP_DEVICE bool ends_segment() const { return heads % (1U << block_size) != 0; }
  UPSWEEP_DEVICE unsigned count() const {
    return __ffs(static_cast<int>(heads | 1U << (block_size - 1)));
  }
  UPSWEEP_DEVICE bool in_leading_tile() const { return leads && rank < tile_blocks; }
  UPSWEEP_DEVICE unsigned in_tile() const { return rank % tile_blocks; }

  /// The first block of the segment that starts `distance` further on.
  UPSWEEP_DEVICE segment_block at_head(unsigned distance) const {
    return {first + distance, heads >> distance, 0, false};
  }

  /// The thread's last block.
  UPSWEEP_DEVICE segment_block last() const {
    const unsigned own = heads % (1U << (block_size - 1 - first % block_size));
    return own != 0 ? at_head(32 - __clz(static_cast<int>(own))) : *this;
  }
};

/// In shared memory, for a block of 256 threads.
class window_heads {
 public:
  /// Takes in the segments that end among the `count` elements from `window`, or just after them,
  /// and returns the first. A barrier must follow.
  template <class Offset>
  UPSWEEP_DEVICE std::uint64_t mark(const offsets<Offset>& list, std::uint64_t window,
                                    unsigned count) {
    const unsigned thread = threadIdx.x;
    if (thread < words) bits_[thread] = 0;
    if (const unsigned warp = thread / warp_size; warp < 2) {
      const std::uint64_t segment = find_segment_by_warp(list, window + warp * (count - 1));
      if (thread % warp_size == 0) outer_segments_[warp] = segment;
    }
    __syncthreads();
    const std::uint64_t first = outer_segments_[0];
    const std::uint64_t last = outer_segments_[1];

    // Empty segments may outnumber the elements by far. Then each element finds its own.
    const bool few = last - first < count;
    const unsigned steps = few ? static_cast<unsigned>(last - first) + 1 : count;
    UPSWEEP_UNROLL(1)
    for (unsigned i = thread; i < steps; i += tile_blocks) {
      const std::uint64_t segment = few ? first + i : find_segment(list, window + i, first, last);
      const std::uint64_t end = start_of(list, segment + 1) - window;
      if (end <= count) atomicOr(&bits_[end / 32], 1U << end % 32);
    }
    return first;
  }

  /// The thread's first block, given where the leading tile starts. All threads call this.
  UPSWEEP_DEVICE segment_block first_block(int leading_origin) {
    const unsigned own = threadIdx.x * block_size;
    const unsigned just_before = own != 0 ? bits_from(own - block_size) % (1U << block_size) : 0;
    const unsigned latest = block_inclusive_scan(
        scan_, just_before != 0 ? own + 15 - __clz(static_cast<int>(just_before)) : 0, maximum{});
    const unsigned origin = latest != 0 ? latest : static_cast<unsigned>(leading_origin);

    const unsigned heads = bits_from(own);
    const unsigned continues = (origin - own) % block_size;
    const unsigned starts = __ffs(static_cast<int>(heads | 1U << block_size)) - 1;
    if (starts <= continues) return {own + starts, heads >> (starts + 1), 0, false};
    return {own + continues, heads >> (continues + 1), (own + continues - origin) / block_size,
            latest == 0};
  }

 private:
  static constexpr unsigned words = tile_reach / 32 + 1;

  UPSWEEP_DEVICE unsigned bits_from(unsigned position) const {
    const std::uint64_t both = bits_[position / 32] | std::uint64_t{bits_[position / 32 + 1]} << 32;
    return static_cast<unsigned>(both >> position % 32);
  }

  unsigned bits_[words];
  std::uint64_t outer_segments_[2];
  block_scan_storage<unsigned, tile_blocks> scan_;
};

}  // namespace upsweep::cuda::detail
