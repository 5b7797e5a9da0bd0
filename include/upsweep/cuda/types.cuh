// What the calls take.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>

#include <upsweep/detail/cuda/platform.cuh>

namespace upsweep::cuda {

/// What a kernel can move about as bytes.
template <class T>
concept device_value = std::is_trivially_copyable_v<T> && std::is_copy_assignable_v<T>;

/// Where a call runs. A plain cudaStream_t converts to this, and takes scratch from its pool.
struct context {
  context(cudaStream_t on = nullptr) : stream(on) {}

  /// Uses the caller's device memory: at least scratch_bytes(), aligned to 8, with any contents.
  /// Calls on one stream may share it; calls that can run at the same time may not.
  context(cudaStream_t on, void* memory, std::size_t size)
      : stream(on), scratch(memory), bytes(size) {}

  cudaStream_t stream;
  void* scratch = nullptr;
  std::size_t bytes = 0;
};

/// Segment s is the elements from starts[s] up to starts[s + 1]. The `segments` + 1 entries are in
/// device memory, begin with 0, never decrease, and end with the number of elements.
template <std::integral Offset>
struct offsets {
  offsets(const Offset* entries, std::size_t count) : starts(entries), segments(count) {}

  const Offset* starts;
  std::size_t segments;
};

/// How a scan is grouped. Each gives the bits of the prefix network of its name.
enum class network {
  kogge_stone,  // 5 shuffles and 129 calls of the operator in a warp
  brent_kung,   // 9 shuffles and 57 calls
  sklansky,     // 5 shuffles and 80 calls; a sum of non-negative floats never decreases
};

inline constexpr unsigned warp_size = 32;

}  // namespace upsweep::cuda
