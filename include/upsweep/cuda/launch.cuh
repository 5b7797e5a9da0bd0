// Putting kernels and their scratch memory on a stream. Nothing here waits for the device, so a
// stream capture records all of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>

#include <upsweep/cuda/error.cuh>
#include <upsweep/detail/cuda/tile_scan.cuh>

namespace upsweep::cuda {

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

namespace detail {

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

template <class Form, class Arrays>
void launch_scan(const job<Form, Arrays>& work, const context& where,
                 std::initializer_list<argument> arguments) {
  const std::uint64_t tiles = tiles_in(work.size);
  if (tiles == 0) return;
  const scratch memory(where, board<Form>::bytes(tiles), arguments);
  detail::launch(scan_kernel<Form, Arrays>{work, board<Form>::at(memory.zeroed(), tiles)}, tiles,
                 where.stream);
}

}  // namespace detail
}  // namespace upsweep::cuda
