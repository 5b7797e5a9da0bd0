// What the driver asks of a kernel that scans columns side by side.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>

#include <upsweep/detail/scan/columns.hpp>

namespace upsweep::simd {

/// The most rows that a kernel holds in registers. With their outputs they are eight runs of
/// memory, which fit the ways of a level 1 cache at any pitch.
inline constexpr std::size_t band_rows = 4;

/// Rows of contiguous elements in memory. Distances are in bytes.
struct row_array {
  char* data;  // the job's first row, in its first sheet
  std::ptrdiff_t step;
  std::ptrdiff_t between;

  /// The row that is `down` from the job's first.
  [[nodiscard]] char* row(std::size_t sheet, std::size_t down) const {
    return data + (static_cast<std::ptrdiff_t>(sheet) * between +
                   static_cast<std::ptrdiff_t>(down) * step);
  }
};

/// Rows [first, last) of columns that have `length`, in each of `sheets`. A job with several sheets
/// has all their rows. Otherwise the next goes on from `last`, a multiple of band_rows.
struct column_job {
  row_array in;
  row_array out;
  std::size_t width;
  std::size_t sheets;
  std::size_t first;
  std::size_t last;
  std::size_t length;
  const void* init[2];  // of the even and the odd columns, or null
  void* state;          // starts a cache line

  /// The columns before the first aligned output, where that is the same in every row.
  std::size_t head = 0;
  /// Unless this is 0, the cache lines from `head` on are streamed, and the input is prefetched by
  /// this many bytes.
  std::ptrdiff_t ahead = 0;
  /// Whether to ask for each span of rows while the one before is scanned.
  bool prefetches = false;
  /// The kernel's note of the form of its state.
  bool rescaled = false;

  /// Whether its whole sheets may be read in any order, since they fit the level 1 cache with their
  /// outputs. A longer stack needs the processor's prefetching, which follows only shallow ones.
  [[nodiscard]] bool is_small() const {
    constexpr std::size_t half_cache = 16384, shallow = 2048;
    const std::size_t depth = length * std::max(std::abs(in.step), std::abs(out.step));
    return length > 0 && (depth <= shallow || depth * sheets <= half_cache);
  }
};

struct column_kernel {
  void (*run)(column_job&);
  /// For a job that is_small(), with no state. Returns how many sheets it took, and leaves the
  /// inputs of the others as they were.
  std::size_t (*run_small)(const column_job&);
  std::size_t state_per_column;  // in bytes

  /// Ragged edges, and rounding up to a cache line, take the state of a few more columns.
  [[nodiscard]] std::size_t state_size(std::size_t width) const {
    constexpr std::size_t most_lanes = cache_line / sizeof(float);
    return state_per_column * (width + 3 * most_lanes);
  }
};

/// The active instruction set's kernels for Op on elements of E.
template <class Op, class E>
const column_kernel* exact_columns();
template <class Op, class E>
const column_kernel* rounding_columns();

}  // namespace upsweep::simd
