// The scan of one tile by one thread block: load, total each block of 16, scan those totals while
// looking back, scan each block again from what came before it, store.
#pragma once

#include <cstdint>
#include <type_traits>

#include <upsweep/cuda/block_scan.cuh>
#include <upsweep/detail/cuda/look_back.cuh>
#include <upsweep/detail/cuda/staging.cuh>

namespace upsweep::cuda::detail {

inline constexpr unsigned block_threads = tile_blocks;

/// What a call asks for.
template <class Form, class Arrays>
struct job {
  Form form;
  Arrays arrays;
  std::uint64_t size;
  maybe<typename Form::value> init;
  bool exclusive;
};

template <class Form, class Arrays>
struct tile_storage {
  using partial = typename Form::partial;
  static_assert(sizeof(partial) <= 256, "upsweep: a value may have at most 256 bytes on a device");

  typename Arrays::buffers buffers;
  cells<partial, tile_blocks, (alignof(partial) > chunk_bytes ? alignof(partial) : chunk_bytes)>
      totals;  // of each block, then of the blocks up to it
  block_scan_storage<partial, block_threads> block_scan;
  look_back_storage<Form> look_back;
  unsigned slot;
};

/// Runs a thread block's work on the elements from `start`. A block of 16 has a position `first`
/// among those, and an `index` in its array or segment, for the operator's lift.
template <class Form, class Arrays>
class tile_scanner {
  using value = typename Form::value;
  using partial = typename Form::partial;
  using output = typename Arrays::output;
  using lifting = typename Arrays::op;

 public:
  UPSWEEP_DEVICE tile_scanner(const job<Form, Arrays>& work, tile_storage<Form, Arrays>& shared,
                              std::uint64_t start)
      : work_(work), shared_(shared), arrays_(work.arrays.from(start)) {
    if constexpr (requires { work.form.op; }) {
      static_assert(
          std::same_as<calculation_t<value, value, combine_only<decltype(Form::op)>>, value>,
          "upsweep: a __device__ lambda that returns a wider number than the elements "
          "must spell out its result's type, as in `-> double`");
    }
  }

  /// All the steps. The storage is free again after a __syncthreads().
  UPSWEEP_DEVICE void scan_tile(const tile_status<Form>& status, const tile_place& tile) const {
    const unsigned thread = threadIdx.x;
    const unsigned first = thread * block_size;
    const unsigned count = share(tile.count, first, block_size);
    const std::uint64_t index = std::uint64_t{tile.index} * tile_size + first;

    load(tile.count);
    __syncwarp();
    maybe<partial> total;
    if (count == block_size) total = block_total<Arrays::width>(first, index);
    share_totals(*total, tile.count / block_size);
    __syncthreads();

    // A reduction needs the past only to hand it on, or at the very end.
    const bool looks_back = !Arrays::reduces || tile.last || tile.hands_on_group();
    if (thread < warp_size) {
      exchange_totals(status, tile, looks_back);
    } else if (thread < 2 * warp_size && looks_back) {
      detail::look_back_over_groups(work_.form, status, tile, work_.init, shared_.look_back);
    }
    __syncthreads();
    if (thread == 0 && tile.hands_on_group()) {
      status.group_carries[tile.group_slot()].publish(
          work_.form.after(shared_.look_back.groups, group_total()));
    }

    if constexpr (Arrays::reduces) {
      if (tile.last && thread == (tile.count - 1) / block_size) write_last(first, index, count);
    } else {
      if (count == block_size) {
        write_block<Arrays::width>(first, index, block_size, past());
      } else if (count != 0) {
        write_block<1>(first, index, count, past());
      }
      __syncwarp();
      store(tile.count);
    }
  }

  /// Brings in the warp's part, which other threads may read after a barrier.
  UPSWEEP_DEVICE void load(unsigned count) const {
    detail::start_load(shared_.buffers.in, arrays_.in, count);
    finish_copies();
  }

  UPSWEEP_DEVICE void store(unsigned count) const {
    detail::store(shared_.buffers.for_output(), arrays_.out, count);
  }

  /// The total of the full block at `first`, read N elements at a time.
  template <unsigned N>
  UPSWEEP_DEVICE partial block_total(unsigned first, std::uint64_t index) const {
    typename Form::block block;
    maybe<partial> total;
    UPSWEEP_UNROLL(unrolling<N>)
    for (unsigned i = 0; i < block_size; i += N) {
      const auto inputs = read<N>(first + i);
      UPSWEEP_UNROLL(N)
      for (unsigned k = 0; k < N; ++k)
        total = block.push(work_.form, lifted(inputs[k], index + i + k), i + k);
    }
    return *total;
  }

  /// Turns `count` totals into their prefixes, left to right, on one thread.
  UPSWEEP_DEVICE void fold_totals(unsigned first, unsigned count) const {
    if (count == 0) return;
    partial run = shared_.totals[first];
    UPSWEEP_UNROLL(cheap ? 8 : 1)
    for (unsigned i = first + 1; i < first + count; ++i) {
      shared_.totals[i] = run = work_.form.combine(run, shared_.totals[i]);
    }
  }

  /// Writes the outputs of the block of `count` at `first`, N elements at a time.
  template <unsigned N>
  UPSWEEP_DEVICE void write_block(unsigned first, std::uint64_t index, unsigned count,
                                  const history<Form>& past) const {
    typename Form::cursor cursor(work_.form, past);
    cells<output> previous;
    previous[0] = work_.exclusive ? lowered(cursor.previous(work_.form)) : *maybe<output>();
    UPSWEEP_UNROLL(unrolling<N>)
    for (unsigned i = 0; i < count; i += N) {
      const auto inputs = read<N>(first + i);
      pack<output, N> outputs;
      UPSWEEP_UNROLL(N)
      for (unsigned k = 0; k < N; ++k) {
        const auto next = lowered(cursor.push(work_.form, lifted(inputs[k], index + i + k), i + k));
        outputs[k] = work_.exclusive ? previous[0] : next;
        previous[0] = next;
      }
      detail::elements<N>(shared_.buffers.for_output(), arrays_.out, first + i) = outputs;
    }
  }

 private:
  // Unrolling pays where a step is an instruction or two; elsewhere it only swells the code.
  static constexpr bool cheap = std::is_arithmetic_v<partial>;
  template <unsigned N>
  static constexpr unsigned unrolling = cheap&& N > 1 ? block_size / N : 1;

  template <unsigned N>
  UPSWEEP_DEVICE pack<typename Arrays::input, N> read(unsigned i) const {
    return detail::elements<N>(shared_.buffers.in, arrays_.in, i);
  }

  UPSWEEP_DEVICE static value lifted(const typename Arrays::input& x, std::uint64_t index) {
    if (false) device_calls::probe_lift<value, lifting>(x);  // NOLINT(*-boolean-expr)
    return detail::lift<value, lifting>(x, index);
  }

  UPSWEEP_DEVICE static output lowered(const value& x) {
    if (false) device_calls::probe_lower<output, lifting>(x);  // NOLINT(*-boolean-expr)
    return detail::lower<output, lifting>(x);
  }

  /// Puts the totals of the `count` full blocks in shared memory: already scanned, if any order
  /// will do.
  UPSWEEP_DEVICE void share_totals(partial total, unsigned count) const {
    if constexpr (Form::exact) {
      total = block_inclusive_scan(shared_.block_scan, total, work_.form, count);
    }
    shared_.totals[threadIdx.x] = total;
  }

  /// fold_totals() for a whole tile of a sum. It is the longest chain in a tile's life, so it is
  /// laid out flat, for the loads to run ahead of the additions.
  UPSWEEP_DEVICE void fold_all_totals() const {
    constexpr unsigned width = widest<partial>;
    auto* packs = reinterpret_cast<pack<partial, width>*>(&shared_.totals);
    maybe<partial> run;
    UPSWEEP_UNROLL(tile_blocks / width)
    for (unsigned i = 0; i < tile_blocks / width; ++i) {
      pack<partial, width> totals = packs[i];
      UPSWEEP_UNROLL(width)
      for (unsigned k = 0; k < width; ++k)
        run = totals[k] = detail::join(work_.form, run, totals[k]);
      packs[i] = totals;
    }
  }

  /// The first warp's part: publishes this tile's total, and collects the earlier ones.
  UPSWEEP_DEVICE void exchange_totals(const tile_status<Form>& status, const tile_place& tile,
                                      bool looks_back) const {
    const unsigned blocks = tile.count / block_size;
    if constexpr (folds_by_warp<Form>) {
      if (blocks > 0)
        detail::fold_by_warp<Form, tile_blocks / warp_size>(shared_.totals.items, blocks);
    } else if constexpr (!Form::exact && cheap) {
      if (threadIdx.x == 0) blocks == tile_blocks ? fold_all_totals() : fold_totals(0, blocks);
    } else if constexpr (!Form::exact) {
      if (threadIdx.x == 0) fold_totals(0, blocks);
    }
    if (threadIdx.x == 0 && !tile.last) {
      status.tile_totals[tile.slot()].publish(shared_.totals[tile_blocks - 1]);
    }
    if (!looks_back) return;
    __syncwarp();  // polling any sooner would slow the fold
    detail::look_back_in_group(work_.form, status, tile, shared_.look_back);
    if (threadIdx.x == 0 && tile.hands_on_group()) {
      status.group_totals[tile.group_slot()].publish(group_total());
    }
  }

  UPSWEEP_DEVICE partial group_total() const {
    return work_.form.combine(*shared_.look_back.tiles, shared_.totals[tile_blocks - 1]);
  }

  UPSWEEP_DEVICE history<Form> past() const {
    const unsigned thread = threadIdx.x;
    return {shared_.look_back.groups, shared_.look_back.tiles,
            thread != 0 ? maybe<partial>(shared_.totals[thread - 1]) : maybe<partial>(),
            thread == tile_blocks - 1};
  }

  UPSWEEP_DEVICE void write_last(unsigned first, std::uint64_t index, unsigned count) const {
    const history<Form> before = past();
    typename Form::cursor cursor(work_.form, before);
    UPSWEEP_UNROLL(1)
    for (unsigned i = 0; i < count; ++i) {
      const value next = cursor.push(work_.form, lifted(read<1>(first + i)[0], index + i), i);
      if (i == count - 1) *arrays_.out = lowered(next);
    }
  }

  const job<Form, Arrays>& work_;
  tile_storage<Form, Arrays>& shared_;
  Arrays arrays_;
};

/// A kernel may call a user's code, which may need any number of registers: if it is compiled
/// separately, the link fails where the kernel's launch bounds allow fewer.
template <class Form, class Arrays>
concept calls_users_code = !scalar<typename Arrays::input> || !scalar<typename Arrays::output> ||
                           lifts<typename Arrays::op, typename Arrays::input> ||
                           lowers<typename Arrays::op, typename Form::value> || requires {
  requires !builtin_operator<decltype(Form::op)>;
};

/// The kernel of a whole array: one tile to a thread block.
template <class Form, class Arrays>
struct scan_kernel {
  using storage = tile_storage<Form, Arrays>;
  static constexpr unsigned threads = block_threads;

  // Waiting is hidden by other blocks, so simple scans ask for as many as fit in an H100's 228 KiB
  // of shared memory, of which each block also takes 1 KiB. The rest need their registers more.
  static constexpr unsigned resident_blocks = [] {
    using partial = typename Form::partial;
    if (calls_users_code<Form, Arrays>) return 0U;
    if (!std::is_arithmetic_v<partial>) return 2U;
    const unsigned without_spills = sizeof(partial) <= 4 ? 8 : 6;
    return least<unsigned>(228 * 1024 / (sizeof(storage) + 1024), without_spills);
  }();

  job<Form, Arrays> work;
  tile_status<Form> status;

  UPSWEEP_DEVICE void run(storage& shared) const {
    const tile_place tile = tile_of(0, work.size, status.claim(shared.slot));
    tile_scanner(work, shared, tile.start).scan_tile(status, tile);
  }
};

}  // namespace upsweep::cuda::detail
