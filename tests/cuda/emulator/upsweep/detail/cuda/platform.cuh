// Stands in for include/upsweep/detail/cuda/platform.cuh, so that the library's kernels run on a
// host. Work on a stream runs at once, and device memory is ordinary memory.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "emulator.hpp"

#define __host__
#define __device__
#define __global__
#define __grid_constant__
#define __launch_bounds__(...)
#define UPSWEEP_DEVICE inline
#define UPSWEEP_UNROLL(count) static_assert((count) > 0);

// The runtime.

enum cudaError_t {
  cudaSuccess = 0,
  cudaErrorInvalidValue = 1,
  cudaErrorMemoryAllocation = 2,
  cudaErrorStubLibrary = 34,
  cudaErrorInsufficientDriver = 35,
  cudaErrorNoDevice = 100,
  cudaErrorAssert = 710,
};
enum cudaMemcpyKind { cudaMemcpyHostToDevice = 1, cudaMemcpyDeviceToHost = 2 };
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize = 8 };
using cudaStream_t = struct CUstream_st*;
using dim3 = upsweep::emulator::shape;

struct cudaLaunchConfig_t {
  dim3 gridDim;
  dim3 blockDim;
  std::size_t dynamicSmemBytes;
  cudaStream_t stream;
};

const char* cudaGetErrorName(cudaError_t code);
const char* cudaGetErrorString(cudaError_t code);
cudaError_t cudaGetLastError();
cudaError_t cudaMalloc(void** memory, std::size_t bytes);
cudaError_t cudaFree(void* memory);
cudaError_t cudaMallocAsync(void** memory, std::size_t bytes, cudaStream_t);
cudaError_t cudaFreeAsync(void* memory, cudaStream_t);
cudaError_t cudaMemsetAsync(void* memory, int value, std::size_t bytes, cudaStream_t);
cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind);
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind,
                            cudaStream_t);
cudaError_t cudaStreamSynchronize(cudaStream_t);

namespace upsweep::emulator {

template <class Kernel>
std::size_t shared_limit = 48 * 1024;

}  // namespace upsweep::emulator

template <class Kernel>
cudaError_t cudaFuncSetAttribute(void (*)(Kernel), cudaFuncAttribute, int bytes) {
  if (bytes > 163 * 1024) return cudaErrorInvalidValue;  // an A100's limit
  upsweep::emulator::shared_limit<Kernel> = bytes;
  return cudaGetLastError();
}

template <class Kernel>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*entry)(Kernel),
                               const Kernel& kernel) {
  if (cudaGetLastError() != cudaSuccess) return cudaGetLastError();
  if (config->gridDim.x == 0 ||
      config->dynamicSmemBytes > upsweep::emulator::shared_limit<Kernel>) {
    return cudaErrorInvalidValue;
  }
  upsweep::emulator::run_grid(config->gridDim, config->blockDim, config->dynamicSmemBytes,
                              [&] { entry(kernel); });
  return cudaSuccess;
}

// The device.

using upsweep::emulator::blockDim;
using upsweep::emulator::blockIdx;
using upsweep::emulator::gridDim;
using upsweep::emulator::threadIdx;

void __syncthreads();
void __syncwarp();
unsigned __shfl_sync(unsigned mask, unsigned value, int source);
unsigned __ballot_sync(unsigned mask, bool vote);
void __nanosleep(unsigned);
unsigned atomicAdd(unsigned* word, unsigned value);
inline unsigned atomicOr(unsigned* word, unsigned bits) {
  return std::exchange(*word, *word | bits);
}
unsigned long long atomicMax(unsigned long long* word, unsigned long long value);
inline int __ffs(int bits) { return __builtin_ffs(bits); }
inline int __clz(int bits) { return std::countl_zero(static_cast<unsigned>(bits)); }
inline int __popc(unsigned bits) { return __builtin_popcount(bits); }

namespace upsweep::cuda::detail {

void* shared_memory();
std::uint64_t load_relaxed(const std::uint64_t* word);
void store_relaxed(std::uint64_t* word, std::uint64_t value);
void finish_copies();
void fail_assertion(const char* message);

template <std::size_t Bytes>
void start_copy(void* shared, const void* global) {
  emulator::start_copy(shared, global, Bytes);
}

}  // namespace upsweep::cuda::detail
