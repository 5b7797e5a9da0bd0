// One pass over an array, in blocks that bound the memory used.
#pragma once

#include <cstdint>
#include <functional>

#include "cli/scan/block.hpp"
#include "cli/scan/source.hpp"

namespace upsweep::cli {

/// Whether slices are cut into blocks. Otherwise a block is one or more whole `length` by `inner`
/// slabs, and blocks come in file order even in a reverse scan.
inline bool is_chunked(slices shape) { return shape.inner == 1 && shape.length > block_elements; }

/// A scan, with its operator and types erased.
struct scan_pass {
  scan_types types;
  /// Hands over the results, and returns whether an integer one has wrapped.
  std::function<bool(block_access write)> run;
};

/// Borrows `from` and `options`. Throws if the operator does not take the values.
scan_pass plan_pass(source& from, slices shape, const scan_options& options);

}  // namespace upsweep::cli
