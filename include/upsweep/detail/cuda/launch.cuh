// Checking a call's arrays, and putting kernels and their scratch memory on a stream. Nothing here
// waits for the device, so a stream capture records all of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>

#include <upsweep/cuda/error.cuh>
#include <upsweep/detail/cuda/values.cuh>
#include <upsweep/detail/memory/overlap.hpp>

namespace upsweep::cuda::detail {

[[noreturn]] inline void reject(const std::string& cause) {
  throw std::invalid_argument("upsweep: " + cause);
}

// A grid has at most 2^31 - 1 blocks, and each takes one tile of 4096.
inline constexpr std::uint64_t most_elements = std::uint64_t{0x7fffffff} * 4096;

/// The bytes behind an argument.
struct argument {
  const char* name;
  byte_range bytes;
};

/// Checks what a host can about `n` elements in device memory.
template <class T>
argument checked_argument(const char* name, const T* data, std::size_t n) {
  const auto bytes = byte_range_of(data, n);
  if (n > most_elements) {
    reject(name + (" has " + std::to_string(n)) + " elements, and the limit is " +
           std::to_string(most_elements));
  }
  if (n != 0 && data == nullptr) reject(name + std::string(" is a null pointer"));
  if (bytes.first % alignof(T) != 0) reject(name + std::string(" is not aligned for its type"));
  return {name, bytes};
}

inline void require_apart(const argument& a, const argument& b) {
  if (!apart(a.bytes, b.bytes)) reject(a.name + std::string(" overlaps ") + b.name);
}

inline void require_same_or_apart(const argument& a, const argument& b) {
  if (!same_or_apart(a.bytes, b.bytes)) require_apart(a, b);
}

/// A Kernel names its `threads`, the `resident_blocks` it would like (0 leaves the registers to the
/// compiler), and its shared `storage`.
template <class Kernel>
__global__ void __launch_bounds__(Kernel::threads,
                                  least(Kernel::resident_blocks,
                                        UPSWEEP_RESIDENT_THREADS / Kernel::threads))
    run_kernel(const __grid_constant__ Kernel kernel) {
  kernel.run(*static_cast<typename Kernel::storage*>(shared_memory()));
}

template <class Kernel>
void launch(const Kernel& kernel, std::uint64_t blocks, cudaStream_t stream) {
  constexpr std::size_t shared_bytes = sizeof(typename Kernel::storage);
  constexpr std::size_t allowed_unasked = 48 * 1024;
  if constexpr (shared_bytes > allowed_unasked) {
    check(cudaFuncSetAttribute(run_kernel<Kernel>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(shared_bytes)),
          "reserving shared memory");
  }
  cudaLaunchConfig_t config = {};
  config.gridDim = dim3(static_cast<unsigned>(blocks));
  config.blockDim = dim3(Kernel::threads);
  config.dynamicSmemBytes = shared_bytes;
  config.stream = stream;
  check(cudaLaunchKernelEx(&config, run_kernel<Kernel>, kernel), "launching a kernel");
}

/// Scratch for the work that is put on the stream while this lives.
class scratch {
 public:
  scratch(const context& where, std::size_t bytes, std::initializer_list<argument> arguments)
      : stream_(where.stream), memory_(where.scratch), bytes_(bytes) {
    if (bytes == 0) return;
    if (where.scratch == nullptr && where.bytes == 0) {
      check(cudaMallocAsync(&memory_, bytes, stream_), "allocating scratch memory");
      pooled_ = true;
      return;
    }
    if (where.bytes < bytes) {
      reject("the scratch memory has " + std::to_string(where.bytes) + " bytes, and needs " +
             std::to_string(bytes));
    }
    const auto address = reinterpret_cast<std::uintptr_t>(memory_);
    if (address == 0) reject("the scratch memory is a null pointer");
    if (address % sizeof(std::uint64_t) != 0) reject("the scratch memory is not aligned to 8");
    for (const argument& other : arguments)
      require_apart({"the scratch memory", {address, bytes}}, other);
  }

  scratch(const scratch&) = delete;
  scratch& operator=(const scratch&) = delete;

  // This can fail only on a stream that is already broken, which its next use reports.
  ~scratch() {
    if (pooled_) static_cast<void>(cudaFreeAsync(memory_, stream_));
  }

  [[nodiscard]] void* zeroed() const {
    if (bytes_ != 0) check(cudaMemsetAsync(memory_, 0, bytes_, stream_), "clearing scratch memory");
    return memory_;
  }

 private:
  cudaStream_t stream_;
  void* memory_;
  std::size_t bytes_;
  bool pooled_ = false;
};

}  // namespace upsweep::cuda::detail
