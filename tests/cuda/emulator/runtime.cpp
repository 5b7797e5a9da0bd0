// The calls of the CUDA runtime that the library and its tests make.
#include <cstring>
#include <new>

#include <upsweep/detail/cuda/platform.cuh>

using upsweep::emulator::device;

constexpr std::align_val_t allocation_alignment{256};

const char* cudaGetErrorName(cudaError_t code) {
  return code == cudaErrorAssert ? "cudaErrorAssert" : "cudaErrorOther";
}

const char* cudaGetErrorString(cudaError_t) { return "an emulated failure"; }

cudaError_t cudaGetLastError() { return static_cast<cudaError_t>(device.failure); }

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  if (device.failure != cudaSuccess) return cudaGetLastError();
  *memory = std::memset(operator new(bytes, allocation_alignment), 0x7b, bytes);
  ++device.allocations;
  ++device.live_allocations;
  return cudaSuccess;
}

cudaError_t cudaFree(void* memory) {
  operator delete(memory, allocation_alignment);
  --device.live_allocations;
  return cudaGetLastError();
}

cudaError_t cudaMallocAsync(void** memory, std::size_t bytes, cudaStream_t) {
  return cudaMalloc(memory, bytes);
}

cudaError_t cudaFreeAsync(void* memory, cudaStream_t) { return cudaFree(memory); }

cudaError_t cudaMemsetAsync(void* memory, int value, std::size_t bytes, cudaStream_t) {
  if (device.failure == cudaSuccess) std::memset(memory, value, bytes);
  return cudaGetLastError();
}

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind) {
  if (device.failure == cudaSuccess && bytes != 0) std::memcpy(to, from, bytes);
  return cudaGetLastError();
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t) {
  return cudaMemcpy(to, from, bytes, kind);
}

cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaGetLastError(); }
