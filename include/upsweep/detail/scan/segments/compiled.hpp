// The segmented scans that live in the compiled library.
#pragma once

#include <cstddef>

#include <upsweep/detail/scan/compiled.hpp>
#include <upsweep/detail/scan/segments/table.hpp>

namespace upsweep::detail {

enum class segment_output { inclusive, exclusive, total };

template <class T>
struct segment_job {
  segment_output output;
  source<T> in;
  sink<T> out;
  const T* init;  // comes before each segment, unless null
  T empty;        // the total of an empty segment, and the first output of an exclusive scan
};

template <class Op, class T, bool = has_kernel<Op, T>>
struct compiled_segments {};

template <class Op, class T>
struct compiled_segments<Op, T, true> {
  /// Does the segments in [first, last) on this thread, and touches no element of any other.
  static void run(const segment_job<T>& job, const segment_table& table, std::size_t first,
                  std::size_t last);
};

}  // namespace upsweep::detail
