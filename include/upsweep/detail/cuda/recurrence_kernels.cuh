// The kernels of y[i] = a[i] * y[i-1] + b[i], in the order of order/recurrence.hpp: one that
// regroups, with a lane to each run of 128, and the plain loop for what follows a handover.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include <upsweep/detail/cuda/look_back.cuh>
#include <upsweep/detail/cuda/staging.cuh>
#include <upsweep/order/recurrence.hpp>

namespace upsweep::cuda::detail {

namespace recurrence = order::recurrence;

inline constexpr unsigned run_size = recurrence::run_size;
inline constexpr unsigned recurrence_threads = 2 * warp_size;  // a warp for each look-back
static_assert(recurrence::runs_per_tile == warp_size);

/// What look-back needs to know.
template <class W>
struct recurrence_form {
  using value = W;
  using partial = recurrence::map<W>;
  using carry = recurrence::state<W>;

  UPSWEEP_DEVICE static carry start(W initial) { return recurrence::start(initial); }
  UPSWEEP_DEVICE static carry after(const maybe<carry>& before, const partial& total) {
    return total(*before);
  }
};

/// The up-sweep, by one warp: each of `count` <= 64 maps becomes that of the largest aligned block
/// that ends with it.
template <class Maps>
UPSWEEP_DEVICE void pair_maps(Maps& maps, unsigned count) {
  UPSWEEP_UNROLL(1)
  for (unsigned half = 1; 2 * half <= count; half *= 2) {
    __syncwarp();
    const unsigned end = (threadIdx.x % warp_size + 1) * 2 * half;
    if (end <= count) maps[end - 1] = then(maps[end - 1 - half], maps[end - 1]);
  }
  __syncwarp();
}

/// One path of the down-sweep: `state` after the first `count` of some paired maps.
template <class Maps, class State>
UPSWEEP_DEVICE State after_maps(const Maps& maps, unsigned count, State state) {
  UPSWEEP_UNROLL(1)
  for (unsigned size = warp_size; size != 0; size /= 2) {
    if ((count & size) != 0) state = maps[(count & -size) - 1](state);
  }
  return state;
}

/// The arguments of a call on elements of T, which computes in W. A is `const T*`, or W for one
/// coefficient throughout.
template <class T, class W, class A>
struct recurrence_job {
  static constexpr bool varies = std::is_pointer_v<A>;
  using buffer = tile_buffer<T, run_size>;

  struct buffers {
    buffer b;  // and then y
    std::conditional_t<varies, buffer, no_buffer> a;
  };

  A a;
  const T* b;
  T* y;
  std::uint64_t size;
  W initial;
  unsigned long long* handover;  // the complement of its index, so that zero means none

  /// Only for kernels that follow the one which finds it.
  UPSWEEP_DEVICE std::uint64_t known_handover() const { return ~*handover; }

  UPSWEEP_DEVICE void load(buffers& shared, const tile_place& tile) const {
    detail::start_load<recurrence_threads>(shared.b, b + tile.start, tile.count);
    if constexpr (varies)
      detail::start_load<recurrence_threads>(shared.a, a + tile.start, tile.count);
    finish_copies();
    __syncthreads();
  }

  /// Calls visit(a[i], b[i]) on `count` elements from `first`, and keeps what it does to b[i] if
  /// `Writes`.
  template <bool Writes, class Visit>
  UPSWEEP_DEVICE void walk(buffers& shared, unsigned first, unsigned count, Visit visit) const {
    const unsigned packed = count - count % widest<T>;
    walk_by<Writes, widest<T>>(shared, first, first + packed, visit);
    walk_by<Writes, 1>(shared, first + packed, first + count, visit);
  }

  template <bool Writes, unsigned N, class Visit>
  UPSWEEP_DEVICE void walk_by(buffers& shared, unsigned first, unsigned end, Visit& visit) const {
    UPSWEEP_UNROLL(N)
    for (unsigned i = first; i < end; i += N) {
      pack<T, N> terms = shared.b.template at<pack<T, N>>(i);
      [[maybe_unused]] pack<T, N> factors;
      if constexpr (varies) factors = shared.a.template at<pack<T, N>>(i);
      UPSWEEP_UNROLL(N)
      for (unsigned k = 0; k < N; ++k) {
        if constexpr (varies) {
          visit(factors[k], terms[k]);
        } else {
          visit(a, terms[k]);
        }
      }
      if constexpr (Writes) shared.b.template at<pack<T, N>>(i) = terms;
    }
  }

  /// The plain loop from `state`, which replaces b with y. Returns the last state.
  UPSWEEP_DEVICE W loop(buffers& shared, unsigned first, unsigned count, W state) const {
    walk<true>(shared, first, count, [&](W factor, T& term) {
      state = recurrence::step<W>(factor, state, term);
      term = static_cast<T>(state);
    });
    return state;
  }
};

/// In place, the plain loop needs the inputs intact, so finding and writing are separate passes.
enum class recurrence_pass { find_and_write, find, write_up_to_handover };

template <class T, class W, class A>
struct regrouping_kernel {
  using form = recurrence_form<W>;
  using state = recurrence::state<W>;

  struct storage {
    typename recurrence_job<T, W, A>::buffers buffers;
    cells<recurrence::map<W>, warp_size> runs;
    look_back_storage<form> look_back;
    unsigned slot;
  };

  static constexpr unsigned threads = recurrence_threads;
  static constexpr unsigned resident_blocks = 1;  // shared memory runs out before registers do

  recurrence_job<T, W, A> work;
  tile_status<form> status;
  recurrence_pass pass;

  UPSWEEP_DEVICE void run(storage& shared) const {
    const tile_place tile = tile_of(0, work.size, status.claim(shared.slot));
    const bool finds = pass != recurrence_pass::write_up_to_handover;
    const std::uint64_t limit = finds ? work.size : work.known_handover();
    if (tile.start >= limit) return;  // as do all the tiles that could wait for this one
    work.load(shared.buffers, tile);

    const unsigned thread = threadIdx.x;
    const unsigned first = thread * run_size;
    const unsigned count = share(tile.count, first, run_size);
    recurrence::run_totals<W> totals;
    if (thread < warp_size) {
      work.template walk<false>(shared.buffers, first, count, [&](W a, W b) {
        totals.push(recurrence::affine_row<W>{a, b});
      });
      shared.runs[thread] = totals.to_map();
      pair_maps(shared.runs, tile.count / run_size);
      exchange_maps(shared, tile);
    } else {
      look_back_over_groups(form{}, status, tile, maybe<W>(work.initial), shared.look_back);
    }
    __syncthreads();

    const state before_group = *shared.look_back.groups;
    if (thread < warp_size) {
      const state before_tile =
          after_maps(shared.look_back.tile_totals, tile.in_group(), before_group);
      const state entering = after_maps(shared.runs, count != 0 ? thread : 0, before_tile);
      if (finds) find_handover(shared, tile, totals.watched, entering);
      if (pass != recurrence_pass::find) expand(shared, tile, entering);
    } else if (thread == warp_size && tile.hands_on_group()) {
      status.group_carries[tile.group_slot()].publish(
          shared.look_back.tile_totals[group_tiles - 1](before_group));
    }
    if (pass == recurrence_pass::find) return;
    __syncthreads();
    const auto written =
        static_cast<unsigned>(least<std::uint64_t>(tile.count, limit - tile.start));
    detail::store<threads>(shared.buffers.b, work.y + tile.start, 0, written);
  }

  /// The first warp publishes this tile's map, and pairs up those of the group so far.
  UPSWEEP_DEVICE void exchange_maps(storage& shared, const tile_place& tile) const {
    auto& maps = shared.look_back.tile_totals;
    const unsigned earlier = tile.in_group();
    if (threadIdx.x == 0 && !tile.last) {
      maps[earlier] = shared.runs[warp_size - 1];
      status.tile_totals[tile.slot()].publish(maps[earlier]);
    }
    __syncwarp();
    UPSWEEP_UNROLL(1)
    for (unsigned i = threadIdx.x; i < earlier; i += warp_size) {
      maps[i] = detail::await(status.tile_totals[tile.slot() - earlier + i]);
    }
    pair_maps(maps, tile.hands_on_group() ? group_tiles : earlier);
    if (threadIdx.x == 0 && tile.hands_on_group()) {
      status.group_totals[tile.group_slot()].publish(maps[group_tiles - 1]);
    }
  }

  /// The first lane whose run calls for a handover reports the element at which it does.
  UPSWEEP_DEVICE void find_handover(storage& shared, const tile_place& tile,
                                    const recurrence::gauges<W>& of_run,
                                    const state& entering) const {
    const unsigned first = threadIdx.x * run_size;
    const unsigned lanes =
        __ballot_sync(all_lanes, first < tile.count && of_run.call_for_handover(entering));
    if (static_cast<int>(threadIdx.x) + 1 != __ffs(static_cast<int>(lanes))) return;
    std::uint64_t index = tile.start + first;
    recurrence::gauges<W> watched;
    work.template walk<false>(shared.buffers, first, share(tile.count, first, run_size),
                              [&](W a, W b) {
                                watched.push(recurrence::affine_row<W>{a, b});
                                if (!watched.call_for_handover(entering)) ++index;
                              });
    atomicMax(work.handover, ~static_cast<unsigned long long>(index));
  }

  /// Each lane runs the loop over its run, but the first of all over the whole head.
  UPSWEEP_DEVICE void expand(storage& shared, const tile_place& tile, const state& entering) const {
    constexpr unsigned head_size = recurrence::head_size;
    const unsigned first = threadIdx.x * run_size;
    const bool in_head = tile.start + first < head_size;
    const unsigned size = !in_head ? run_size : first == 0 ? head_size : 0;
    __syncwarp();  // the lane of a handover may still be reading the head
    work.loop(shared.buffers, first, share(tile.count, first, size),
              in_head ? work.initial : entering.narrow());
  }
};

/// One thread block runs the plain loop from the start, and writes from the handover on.
template <class T, class W, class A>
struct plain_loop_kernel {
  struct storage {
    typename recurrence_job<T, W, A>::buffers buffers;
    W state;
  };

  static constexpr unsigned threads = recurrence_threads;
  static constexpr unsigned resident_blocks = 1;

  recurrence_job<T, W, A> work;

  UPSWEEP_DEVICE void run(storage& shared) const {
    const std::uint64_t handover = work.known_handover();
    if (handover >= work.size) return;
    W state = work.initial;
    std::uint64_t done = 0;
    for (unsigned index = 0; done < work.size && !std::isnan(state); ++index) {
      const tile_place tile = tile_of(0, work.size, index);
      work.load(shared.buffers, tile);
      if (threadIdx.x == 0) shared.state = work.loop(shared.buffers, 0, tile.count, state);
      __syncthreads();
      state = shared.state;
      for (unsigned i = threadIdx.x; i < tile.count; i += threads) {
        if (done + i >= handover) work.y[done + i] = shared.buffers.b.template at<T>(i);
      }
      done += tile.count;
      __syncthreads();
    }
    // Nothing follows a NaN but NaN, and that needs no loop.
    const std::uint64_t rest = recurrence::larger(done, handover);
    for (std::uint64_t i = rest + threadIdx.x; i < work.size; i += threads)
      work.y[i] = static_cast<T>(state);
  }
};

}  // namespace upsweep::cuda::detail
