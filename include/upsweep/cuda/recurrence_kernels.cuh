// The kernels of y[i] = a[i] * y[i-1] + b[i], in the order of order/recurrence.hpp: one that
// regroups, with a lane to each run of 128, and the plain loop for what follows a handover.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include <upsweep/cuda/look_back.cuh>
#include <upsweep/cuda/staging.cuh>
#include <upsweep/order/recurrence.hpp>

namespace upsweep::cuda::detail {

namespace recurrence = order::recurrence;

inline constexpr unsigned run_size = recurrence::run_size;
inline constexpr unsigned recurrence_threads = 2 * warp_size;  // a warp for each look-back
static_assert(recurrence::runs_per_tile == warp_size);

/// What look-back needs to know.
struct recurrence_form {
  using value = double;
  using partial = recurrence::map;
  using carry = recurrence::state;

  UPSWEEP_DEVICE static partial combine(const partial& a, const partial& b) { return then(a, b); }
  UPSWEEP_DEVICE static carry start(double initial) { return recurrence::start(initial); }
  UPSWEEP_DEVICE static carry after(const maybe<carry>& before, const partial& total) {
    return total(*before);
  }
};

/// The arguments of a call. A is `const T*`, or T for one coefficient throughout.
template <class T, class A>
struct recurrence_job {
  static constexpr bool varies = std::is_pointer_v<A>;
  using buffer = tile_buffer<T, run_size, recurrence_threads>;

  struct buffers {
    buffer b;  // and then y
    std::conditional_t<varies, buffer, no_buffer> a;
  };

  A a;
  const T* b;
  T* y;
  std::uint64_t size;
  T initial;
  unsigned long long* handover;  // the complement of its index, so that zero means none

  /// Only for kernels that follow the one which finds it.
  UPSWEEP_DEVICE std::uint64_t known_handover() const { return ~*handover; }

  UPSWEEP_DEVICE void load(buffers& shared, const tile_place& tile) const {
    detail::start_load(shared.b, b + tile.start, tile.count);
    if constexpr (varies) detail::start_load(shared.a, a + tile.start, tile.count);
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
      pack<T, N> factors;
      if constexpr (varies) factors = shared.a.template at<pack<T, N>>(i);
      UPSWEEP_UNROLL(N)
      for (unsigned k = 0; k < N; ++k) {
        if constexpr (!varies) factors[k] = a;
        visit(factors[k], terms[k]);
      }
      if constexpr (Writes) shared.b.template at<pack<T, N>>(i) = terms;
    }
  }

  /// The plain loop from `state`, which replaces b with y. Returns the last state.
  UPSWEEP_DEVICE T loop(buffers& shared, unsigned first, unsigned count, T state) const {
    walk<true>(shared, first, count,
               [&](T factor, T& term) { term = state = recurrence::step(factor, state, term); });
    return state;
  }
};

/// In place, the plain loop needs the inputs intact, so finding and writing are separate passes.
enum class recurrence_pass { find_and_write, find, write_up_to_handover };

template <class T, class A>
struct regrouping_kernel {
  using map = recurrence::map;

  struct storage {
    typename recurrence_job<T, A>::buffers buffers;
    cells<map, warp_size> runs;
    cells<recurrence::state, warp_size> entering;
    cells<map> group_so_far;  // with this tile
    look_back_storage<recurrence_form> look_back;
    unsigned slot;
  };

  static constexpr unsigned threads = recurrence_threads;
  static constexpr unsigned resident_blocks = 1;  // shared memory runs out before registers do

  recurrence_job<T, A> work;
  board<recurrence_form> posts;
  recurrence_pass pass;

  UPSWEEP_DEVICE void run(storage& shared) const {
    const tile_place tile = tile_of(0, work.size, posts.claim(shared.slot));
    const bool finds = pass != recurrence_pass::write_up_to_handover;
    const std::uint64_t limit = finds ? work.size : work.known_handover();
    if (tile.start >= limit) return;  // as do all the tiles that could wait for this one
    work.load(shared.buffers, tile);

    const unsigned thread = threadIdx.x;
    const unsigned first = thread * run_size;
    const unsigned count = share(tile.count, first, run_size);
    recurrence::run_totals<T> totals;
    if (thread < warp_size) {
      work.template walk<false>(shared.buffers, first, count, [&](T a, T b) { totals.push(a, b); });
      if (count == run_size) shared.runs[thread] = totals.to_map();
      __syncwarp();
      exchange_maps(shared, tile);
    } else {
      look_back_over_groups(recurrence_form{}, posts, tile, maybe<double>(work.initial),
                            shared.look_back);
    }
    __syncthreads();

    if (thread < warp_size) {
      if (thread == 0) enter_runs(shared, tile);
      __syncwarp();
      const recurrence::state entering = shared.entering[count != 0 ? thread : 0];
      if (finds) find_handover(shared, tile, totals.peak, recurrence::allowance<T>(entering));
      if (pass != recurrence_pass::find) {
        work.loop(shared.buffers, first, count, static_cast<T>(entering.value));
      }
    }
    if (pass == recurrence_pass::find) return;
    __syncthreads();
    const auto written =
        static_cast<unsigned>(least<std::uint64_t>(tile.count, limit - tile.start));
    detail::store(shared.buffers.b, work.y + tile.start, written);
  }

  /// The first warp publishes this tile's map, and collects the earlier ones.
  UPSWEEP_DEVICE void exchange_maps(storage& shared, const tile_place& tile) const {
    map total;
    if (threadIdx.x == 0 && !tile.last) {
      UPSWEEP_UNROLL(1)
      for (unsigned i = 0; i < warp_size; ++i) total = then(total, shared.runs[i]);
      // A group's fold starts from the default map, and look-back's from the first that it reads.
      if (tile.in_group() == 0) total = then(map{}, total);
      posts.tile_totals[tile.slot()].publish(total);
    }
    __syncwarp();
    look_back_in_group(recurrence_form{}, posts, tile, shared.look_back);
    if (threadIdx.x == 0 && tile.hands_on_group()) {
      shared.group_so_far[0] = then(*shared.look_back.tiles, total);
      posts.group_totals[tile.group_slot()].publish(shared.group_so_far[0]);
    }
  }

  /// One thread hands on the group's carry, and works out the state that enters each run.
  UPSWEEP_DEVICE void enter_runs(storage& shared, const tile_place& tile) const {
    recurrence::state state = *shared.look_back.groups;
    if (tile.hands_on_group()) {
      posts.group_carries[tile.group_slot()].publish(shared.group_so_far[0](state));
    }
    if (shared.look_back.tiles) state = (*shared.look_back.tiles)(state);
    shared.entering[0] = state;
    UPSWEEP_UNROLL(1)
    for (unsigned i = 1; i * run_size < tile.count; ++i) {
      shared.entering[i] = state = shared.runs[i - 1](state);
    }
  }

  /// The first lane whose run outgrows its allowance reports the element at which it does.
  UPSWEEP_DEVICE void find_handover(storage& shared, const tile_place& tile, T peak,
                                    T allowance) const {
    const unsigned first = threadIdx.x * run_size;
    const unsigned lanes = __ballot_sync(all_lanes, first < tile.count && peak > allowance);
    if (static_cast<int>(threadIdx.x) + 1 != __ffs(static_cast<int>(lanes))) return;
    std::uint64_t index = tile.start + first;
    recurrence::run_totals<T> totals;
    work.template walk<false>(shared.buffers, first, share(tile.count, first, run_size),
                              [&](T a, T b) {
                                totals.push(a, b);
                                if (totals.peak <= allowance) ++index;  // the peak never falls
                              });
    atomicMax(work.handover, ~static_cast<unsigned long long>(index));
  }
};

/// One thread block runs the plain loop from the start, and writes from the handover on.
template <class T, class A>
struct plain_loop_kernel {
  struct storage {
    typename recurrence_job<T, A>::buffers buffers;
    T state;
  };

  static constexpr unsigned threads = recurrence_threads;
  static constexpr unsigned resident_blocks = 1;

  recurrence_job<T, A> work;

  UPSWEEP_DEVICE void run(storage& shared) const {
    const std::uint64_t handover = work.known_handover();
    if (handover >= work.size) return;
    T state = work.initial;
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
    for (std::uint64_t i = rest + threadIdx.x; i < work.size; i += threads) work.y[i] = state;
  }
};

}  // namespace upsweep::cuda::detail
