// The CUDA runtime, and the few device operations that have no spelling in plain C++. The tests
// replace this one header to run every kernel on a host.
#pragma once

#include <cuda_pipeline_primitives.h>
#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

#define UPSWEEP_DEVICE __device__ __forceinline__
#define UPSWEEP_PRAGMA(text) _Pragma(#text)
#define UPSWEEP_UNROLL(count) UPSWEEP_PRAGMA(unroll(count))

// The threads that one multiprocessor can hold. ptxas rejects launch bounds that ask for more.
#if defined(__CUDA_ARCH__) && \
    (__CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000)
#define UPSWEEP_RESIDENT_THREADS 2048
#else
#define UPSWEEP_RESIDENT_THREADS 1024
#endif

namespace upsweep::cuda::detail {

/// The block's dynamic shared memory.
UPSWEEP_DEVICE void* shared_memory() {
  extern __shared__ __align__(128) unsigned char upsweep_shared_memory[];
  return upsweep_shared_memory;
}

// Atomic across the device, and ordered with nothing else. These are what cuda::atomic_ref emits
// for memory_order_relaxed, without the seconds that <cuda/atomic> adds to each compilation.

UPSWEEP_DEVICE std::uint64_t load_relaxed(const std::uint64_t* word) {
  std::uint64_t value;
  asm volatile("ld.relaxed.gpu.u64 %0, [%1];" : "=l"(value) : "l"(word) : "memory");
  return value;
}

UPSWEEP_DEVICE void store_relaxed(std::uint64_t* word, std::uint64_t value) {
  asm volatile("st.relaxed.gpu.u64 [%0], %1;" : : "l"(word), "l"(value) : "memory");
}

/// Starts a copy that passes through no register. Both addresses are multiples of `Bytes`.
template <std::size_t Bytes>
UPSWEEP_DEVICE void start_copy(void* shared, const void* global) {
  __pipeline_memcpy_async(shared, global, Bytes);
}

/// Waits for this thread's copies. Other threads may read them after a barrier.
UPSWEEP_DEVICE void finish_copies() {
  __pipeline_commit();
  __pipeline_wait_prior(0);
}

/// Fails as a device-side assert() does, whether or not NDEBUG is defined.
UPSWEEP_DEVICE void fail_assertion([[maybe_unused]] const char* message) {
#ifdef __CUDA_ARCH__
  __assert_fail(message, __FILE__, __LINE__, "upsweep");
#endif
}

}  // namespace upsweep::cuda::detail
