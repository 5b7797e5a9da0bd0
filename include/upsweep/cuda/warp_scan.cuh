// Scans across the 32 lanes of a warp, for use in kernels.
//
// All 32 lanes must make the same call together. Only the first `count` hold data: the operator
// never sees the others' values, and their results mean nothing.
#pragma once

#include <upsweep/detail/cuda/warps.cuh>

namespace upsweep::cuda {

/// Lane i gets value[0] op ... op value[i].
template <network Network = network::sklansky, device_value T,
          detail::combines_as_stored<T> Op = plus>
UPSWEEP_DEVICE T warp_inclusive_scan(T value, Op op = {}, unsigned count = warp_size) {
  const unsigned lane = detail::thread_rank() % warp_size;
  return detail::scan_lanes<Network, detail::warp_levels>(value, op, lane, count);
}

/// Lane 0 gets `init`, and lane i gets init op (the inclusive result of lane i - 1), in the type of
/// `init` if that is wider.
template <network Network = network::sklansky, device_value T,
          detail::combines_as_stored<T> Op = plus, class Init = T>
UPSWEEP_DEVICE auto warp_exclusive_scan(T value, const Init& init, Op op = {},
                                        unsigned count = warp_size) {
  const unsigned lane = detail::thread_rank() % warp_size;
  const T before = detail::shuffle(warp_inclusive_scan<Network>(value, op, count), lane - 1);
  return detail::after_init(op, init, before, lane != 0 && lane < count);
}

}  // namespace upsweep::cuda
