// One pass over an array, in blocks that bound the memory used.
#pragma once

#include <cstddef>
#include <cstdint>

#include <upsweep/detail/parallel/function_ref.hpp>

#include "cli/scan/kernel.hpp"
#include "cli/scan/source.hpp"

namespace upsweep::cli {

/// Elements to a block: enough to share among threads, and few enough to stay in the last-level
/// cache between reading and writing.
inline constexpr std::uint64_t block_elements = 1 << 20;

/// Whether lanes are cut into blocks. Otherwise a block is one or more whole `length` by `inner`
/// slabs, and blocks come in file order even in a reverse scan.
inline bool is_chunked(lanes shape) { return shape.inner == 1 && shape.length > block_elements; }

/// Takes the `count` results from index `first` on, and may overwrite them.
using block_consumer =
    detail::function_ref<void(std::uint64_t first, std::size_t count, void* values)>;

void scan_blocks(source& from, lanes shape, bool reverse, kernel& op, block_consumer consume);

}  // namespace upsweep::cli
