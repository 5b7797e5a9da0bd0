// Scans across the threads of a block, for use in kernels: the network within each warp, then the
// same network over the warps' totals.
//
// The block has exactly `Threads` threads, in any shape, and all must make the same call together.
// Only the first `count` hold data: the operator never sees the others' values, and their results
// mean nothing. A call leaves its storage free for the next.
#pragma once

#include <bit>
#include <type_traits>

#include <upsweep/cuda/warp_scan.cuh>

namespace upsweep::cuda {

/// What a block scan needs in shared memory: declare one `__shared__`.
template <device_value T, unsigned Threads>
struct block_scan_storage {
  static_assert(Threads % warp_size == 0 && Threads >= warp_size && Threads <= 1024,
                "upsweep: a block scan takes 1 to 32 whole warps");
  static constexpr unsigned warps = Threads / warp_size;
  static constexpr unsigned levels = std::bit_width(warps - 1);

  detail::cells<T, warps> totals;
};

/// Thread i gets value[0] op ... op value[i]. Two barriers.
template <network Network = network::sklansky, class T, unsigned Threads,
          detail::combines_as_stored<T> Op = plus>
UPSWEEP_DEVICE T block_inclusive_scan(block_scan_storage<T, Threads>& storage,
                                      std::type_identity_t<T> value, Op op = {},
                                      unsigned count = Threads) {
  constexpr unsigned levels = block_scan_storage<T, Threads>::levels;
  const unsigned first = detail::thread_rank() / warp_size * warp_size;
  const T in_warp = warp_inclusive_scan<Network>(value, op, detail::share(count, first, warp_size));
  const auto before = detail::earlier_warps<Network, levels>(storage.totals, in_warp, op, count);
  return before ? detail::invoke(op, *before, in_warp) : in_warp;
}

/// Thread 0 gets `init`, and thread i gets init op (the inclusive result of thread i - 1), in the
/// type of `init` if that is wider. Four barriers.
template <network Network = network::sklansky, class T, unsigned Threads,
          detail::combines_as_stored<T> Op = plus, class Init = T>
UPSWEEP_DEVICE auto block_exclusive_scan(block_scan_storage<T, Threads>& storage,
                                         std::type_identity_t<T> value, const Init& init,
                                         Op op = {}, unsigned count = Threads) {
  const unsigned rank = detail::thread_rank();
  const T inclusive = block_inclusive_scan<Network>(storage, value, op, count);
  T before = detail::shuffle(inclusive, rank - 1);
  if (rank % warp_size == warp_size - 1) storage.totals[rank / warp_size] = inclusive;
  __syncthreads();
  if (rank % warp_size == 0 && rank != 0) before = storage.totals[rank / warp_size - 1];
  __syncthreads();
  return detail::after_init(op, init, before, rank != 0 && rank < count);
}

}  // namespace upsweep::cuda
