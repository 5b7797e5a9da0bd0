// The steps of warp and block scans: a prefix network whose wires are the lanes of a warp.
#pragma once

#include <cstring>

#include <upsweep/detail/cuda/calculation.cuh>

namespace upsweep::cuda::detail {

inline constexpr unsigned all_lanes = 0xffffffff;
inline constexpr unsigned warp_levels = 5;

/// The thread's place in its block, in the order in which the hardware makes up warps.
UPSWEEP_DEVICE unsigned thread_rank() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

/// The value held by lane `from` modulo 32.
template <class T>
UPSWEEP_DEVICE T shuffle(T value, unsigned from) {
  constexpr unsigned count = (sizeof(T) + 3) / 4;
  unsigned words[count] = {};
  memcpy(words, &value, sizeof(T));
  UPSWEEP_UNROLL(count)
  for (unsigned& word : words) word = __shfl_sync(all_lanes, word, static_cast<int>(from % 32));
  memcpy(static_cast<void*>(&value), words, sizeof(T));
  return value;
}

/// The network on the first 2^Levels lanes.
template <network Network, unsigned Levels, class T, class Op>
UPSWEEP_DEVICE T scan_lanes(T value, const Op& op, unsigned lane, unsigned count) {
  const auto step = [&](bool takes, unsigned from) {
    const T left = detail::shuffle(value, from);
    if (takes && lane < count) value = detail::invoke(op, left, value);
  };
  UPSWEEP_UNROLL(warp_levels)
  for (unsigned half = 1; half != 1U << Levels; half *= 2) {
    if constexpr (Network == network::kogge_stone) {
      step(lane >= half, lane - half);
    } else if constexpr (Network == network::sklansky) {
      step((lane & half) != 0, (lane & ~(half - 1)) - 1);
    } else {
      step((lane + 1) % (2 * half) == 0, lane - half);
    }
  }
  if constexpr (Network == network::brent_kung) {
    UPSWEEP_UNROLL(warp_levels)
    for (unsigned half = (1U << Levels) / 4; half != 0; half /= 2) {
      step(lane > half && (lane + 1) % (2 * half) == half, lane - half);
    }
  }
  return value;
}

/// An exclusive scan's output: `init`, combined with `before` if that `exists`. It is a T unless
/// `init` is wider. Any other `init` that T lacks fails an assertion.
template <class Op, class Init, class T>
UPSWEEP_DEVICE auto after_init(const Op& op, const Init& init, const T& before, bool exists) {
  using Wide = typename decltype(widened_by<T, T, Op, Init>())::type;
  const Wide start = static_cast<Wide>(init);
  if constexpr (scalar<Init> && scalar<Wide>) {
    const bool same = wraps<Op, Wide> ? static_cast<Init>(start) == init : detail::fits<Wide>(init);
    if (!same) fail_assertion("init does not fit the type of the values exactly");
  }
  return exists ? detail::invoke(op, start, static_cast<Wide>(before)) : start;
}

/// Given each warp's own scan, the total of the warps before this thread's.
template <network Network, unsigned Levels, class T, unsigned Warps, class Op>
UPSWEEP_DEVICE maybe<T> earlier_warps(cells<T, Warps>& room, const T& in_warp, const Op& op,
                                      unsigned count) {
  const unsigned lane = thread_rank() % warp_size;
  const unsigned warp = thread_rank() / warp_size;
  if (lane == warp_size - 1) room[warp] = in_warp;
  __syncthreads();
  const T total = room[least(lane, Warps - 1)];
  __syncthreads();
  const unsigned full_warps = least(count / warp_size, Warps);
  const T totals = detail::scan_lanes<Network, Levels>(total, op, lane, full_warps);
  const T before = detail::shuffle(totals, warp - 1);
  return warp != 0 && thread_rank() < count ? maybe<T>(before) : maybe<T>();
}

}  // namespace upsweep::cuda::detail
