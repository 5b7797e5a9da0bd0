// Software prefetch for a loop that walks through memory.
#pragma once

#include <cstddef>
#include <cstdint>

namespace upsweep::simd {

inline constexpr std::size_t cache_line = 64;

/// From this many bytes in a row, aligned stores repay a ragged edge before them.
inline constexpr std::size_t wide_row_bytes = 1024;

// Memory's latency times one core's bandwidth, with room to spare.
inline constexpr std::ptrdiff_t prefetch_distance = 2048;

/// Asks for the cache line `bytes` beyond `at`, which need not be part of any object. Always
/// inlined, or GCC finds that the call has no effect and drops it. So must any wrapper be.
[[gnu::always_inline]] inline void prefetch_ahead(const void* at,
                                                  std::ptrdiff_t bytes = prefetch_distance) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): pointer arithmetic may not leave an array
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(at) + bytes));
}

/// The elements from `at` up to the next start of a cache line.
template <class T>
std::size_t elements_to_line(const T* at) {
  return -reinterpret_cast<std::uintptr_t>(at) % cache_line / sizeof(T);
}

}  // namespace upsweep::simd
