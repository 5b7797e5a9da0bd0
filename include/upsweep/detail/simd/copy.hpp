// Long copies. A streaming one uses non-temporal stores, which write whole cache lines to memory
// without reading them first, and leave the caches alone.
#pragma once

#include <cstddef>

namespace upsweep::simd {

/// memcpy by a vector loop. With `bypass_cache` it streams, and meanwhile prefetches as many bytes
/// at `wanted_soon`, if given: memory can be read while it is written.
void copy_lines(void* to, const void* from, std::size_t bytes, bool bypass_cache,
                const void* wanted_soon = nullptr);

/// A thread that has streamed must call this before another reads what it wrote.
void finish_streaming();

}  // namespace upsweep::simd
