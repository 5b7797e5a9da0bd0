// Segments given by offsets in device memory: checking them, and finding an element's segment.
#pragma once

#include <cstddef>
#include <cstdint>

#include <upsweep/detail/cuda/launch.cuh>
#include <upsweep/detail/cuda/warps.cuh>

namespace upsweep::cuda::detail {

template <class Offset>
UPSWEEP_DEVICE std::uint64_t start_of(const offsets<Offset>& list, std::uint64_t segment) {
  return static_cast<std::uint64_t>(list.starts[segment]);
}

/// The segment that holds `position`, known to be from `low` to `high`.
template <class Offset>
UPSWEEP_DEVICE std::uint64_t find_segment(const offsets<Offset>& list, std::uint64_t position,
                                          std::uint64_t low, std::uint64_t high) {
  while (low < high) {
    const std::uint64_t middle = high - (high - low) / 2;
    if (start_of(list, middle) <= position) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

/// The same over the whole list, by a warp: 32 probes for each trip to memory.
template <class Offset>
UPSWEEP_DEVICE std::uint64_t find_segment_by_warp(const offsets<Offset>& list,
                                                  std::uint64_t position) {
  std::uint64_t low = 0;
  for (std::uint64_t count = list.segments; count > 1;) {
    const std::uint64_t step = (count + warp_size - 1) / warp_size;
    const std::uint64_t ahead = threadIdx.x % warp_size * step;
    const bool reached = ahead < count && start_of(list, low + ahead) <= position;
    const std::uint64_t skipped = (__popc(__ballot_sync(all_lanes, reached)) - 1) * step;
    low += skipped;
    count = least(step, count - skipped);
  }
  return low;
}

__host__ __device__ inline const char* offsets_rule() {
  return "the offsets must begin with 0, never decrease, and end with the number of elements";
}

/// Sets `*bad` if the offsets break their rule or, where that is null, fails an assertion.
template <class Offset>
struct offsets_kernel {
  using storage = no_buffer;
  static constexpr unsigned threads = 256;
  static constexpr unsigned resident_blocks = 1;
  static constexpr std::uint64_t most_blocks = 4096;  // several times what fills any device

  offsets<Offset> list;
  std::uint64_t size;
  std::uint64_t* bad;

  void launch(cudaStream_t stream) const {
    detail::launch(*this, least<std::uint64_t>(list.segments / threads + 1, most_blocks), stream);
  }

  UPSWEEP_DEVICE void run(storage&) const {
    const std::uint64_t first = std::uint64_t{blockIdx.x} * threads + threadIdx.x;
    bool good = first != 0 || (list.starts[0] == 0 && start_of(list, list.segments) == size);
    for (std::uint64_t s = first; s < list.segments; s += gridDim.x * threads) {
      good &= list.starts[s] <= list.starts[s + 1];
    }
    const unsigned faults = __ballot_sync(all_lanes, !good);
    if (faults == 0 || threadIdx.x % warp_size != 0) return;
    if (bad != nullptr) {
      store_relaxed(bad, 1);
    } else {
      fail_assertion(offsets_rule());
    }
  }
};

template <class Offset>
argument checked_argument(const offsets<Offset>& list) {
  return checked_argument("the list of offsets", list.starts,
                          least<std::size_t>(list.segments, most_elements) + 1);
}

}  // namespace upsweep::cuda::detail
