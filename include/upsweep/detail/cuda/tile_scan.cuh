// The scan of one tile by one thread block: load, total each block of 16, scan those totals while
// looking back, scan each block again from what came before it, store.
#pragma once

#include <cstdint>
#include <type_traits>

#include <upsweep/detail/cuda/blocks.cuh>
#include <upsweep/detail/cuda/look_back.cuh>

namespace upsweep::cuda::detail {

template <class Form, class Arrays>
struct tile_storage {
  static_assert(sizeof(typename Form::partial) <= 256,
                "upsweep: a value may have at most 256 bytes on a device");

  typename Arrays::buffers buffers;
  totals_row<Form, tile_blocks> totals;  // of each block, then of the blocks up to it
  look_back_storage<Form> look_back;
  unsigned slot;
};

/// A kernel may call a user's code, which may need any number of registers: if it is compiled
/// separately, the link fails where the kernel's launch bounds allow fewer.
template <class Form, class Arrays>
concept calls_users_code = !scalar<typename Arrays::input> || !scalar<typename Arrays::output> ||
                           lifts<typename Arrays::op, typename Arrays::input> ||
                           lowers<typename Arrays::op, typename Form::value> || requires {
  requires !builtin_operator<decltype(Form::op)>;
};

/// Waiting is hidden by other blocks, so a kernel asks for as many as fit in an H100's 228 KiB of
/// shared memory, of which each block also takes 1 KiB, and leave a thread the registers that it
/// needs for `narrow` numbers, `wide` ones and `other` partials.
template <class Form, class Arrays>
constexpr unsigned blocks_that_fit(unsigned threads, unsigned narrow, unsigned wide,
                                   unsigned other) {
#ifdef __CUDACC_DEBUG__
  constexpr bool inlined = false;  // so our own functions are compiled outside the bounds too
#else
  constexpr bool inlined = !calls_users_code<Form, Arrays>;
#endif
  if (!inlined) return 0;
  const unsigned registers = !cheap<Form>                         ? other
                             : sizeof(typename Form::partial) > 4 ? wide
                                                                  : narrow;
  return least<unsigned>(228 * 1024 / (sizeof(tile_storage<Form, Arrays>) + 1024),
                         65536 / (threads * registers));
}

/// The kernel of a whole array: one tile to a thread block.
template <class Form, class Arrays>
struct scan_kernel {
  using storage = tile_storage<Form, Arrays>;

  // Few enough that shared memory, and not threads, limits the tiles in flight.
  static constexpr unsigned threads = [] {
    using input = typename Arrays::input;
    if (!staged<input>) return tile_blocks;
    return cheap<Form> && sizeof(input) >= 4 ? 128U : 64U;
  }();
  static constexpr unsigned resident_blocks = blocks_that_fit<Form, Arrays>(threads, 32, 48, 96);

  job<Form, Arrays> work;
  tile_status<Form> status;

  UPSWEEP_DEVICE void run(storage& shared) const {
    const tile_place tile = tile_of(0, work.size, status.claim(shared.slot));
    const block_scanner<Form, Arrays> scanner(work, shared.buffers, tile.start);

    scanner.template start_load<threads>(tile.count);
    finish_copies();
    __syncwarp();
    for_own_blocks(tile, [&](unsigned block, unsigned first, unsigned count) {
      if (count != block_size) return;
      shared.totals[block] = scanner.template total<Arrays::width>(first, tile.start + first);
    });
    __syncthreads();

    // A reduction needs the past only to hand it on, or at the very end.
    const bool looks_back = !Arrays::reduces || tile.last || tile.hands_on_group();
    if (threadIdx.x < warp_size) {
      detail::share_tile_total(work.form, status, tile, shared.totals, tile.count / block_size,
                               shared.look_back);
      if (looks_back) detail::look_back_in_group(work.form, status, tile, shared.look_back);
    } else if (threadIdx.x < 2 * warp_size && looks_back) {
      detail::look_back_over_groups(work.form, status, tile, work.init, shared.look_back);
    }
    if (!looks_back) return;
    __syncthreads();
    detail::hand_on_carry(work.form, status, tile, shared.look_back);

    for_own_blocks(tile, [&](unsigned block, unsigned first, unsigned count) {
      history<Form> past{
          shared.look_back.groups, shared.look_back.tiles, {}, block == tile_blocks - 1};
      if (block != 0) past.blocks = shared.totals[block - 1];
      const std::uint64_t index = tile.start + first;
      if constexpr (Arrays::reduces) {
        if (index + count == work.size) scanner.write_last(first, index, count, past);
      } else if (count == block_size) {
        scanner.template write<Arrays::width>(first, index, block_size, past);
      } else {
        scanner.write_end(first, index, count, past);
      }
    });
    if constexpr (!Arrays::reduces) {
      __syncwarp();
      scanner.template store<threads>(0, tile.count);
    }
  }

  /// Calls visit(block, first, count) on the thread's blocks, which lie in its warp's part.
  template <class Visit>
  UPSWEEP_DEVICE static void for_own_blocks(const tile_place& tile, Visit visit) {
    constexpr unsigned each = tile_blocks / threads;
    const unsigned lane = threadIdx.x % warp_size;
    UPSWEEP_UNROLL(1)
    for (unsigned k = 0; k < each; ++k) {
      const unsigned block = (threadIdx.x - lane) * each + k * warp_size + lane;
      const unsigned count = share(tile.count, block * block_size, block_size);
      if (count != 0) visit(block, block * block_size, count);
    }
  }
};

}  // namespace upsweep::cuda::detail
