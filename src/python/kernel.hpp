// The library's scans, with their operator and types erased.
#pragma once

#include <optional>
#include <string>

#include <upsweep/detail/scan/segments/table.hpp>
#include <upsweep/parallel/threads.hpp>

#include "python/array.hpp"

namespace upsweep::python {

/// The scans with one operator, from one element type to another, and what the catalogues say of
/// it. They need no GIL.
struct kernel {
  element_type reads;
  element_type writes;
  element_type total;    // the type of a result, where the caller names none
  std::string identity;  // the bytes of the output for no elements
  bool lifts;            // whether an element may enter the scan as another value
  bool gives_index;      // whether an output is an element's place in the scan
  bool slow;             // whether it takes some ten times as long as a copy

  void (*scan)(threads, const array& x, const array& y, axis);
  /// Null for `long double`.
  void (*scan_segments)(threads, const array& x, const detail::segment_table&, const array& y,
                        bool exclusive);
};

/// The kernel of the operator named `op` that reads `x` as it is, or null. It writes `dtype`, or
/// else the type of `out`, or else that of a total.
const kernel* find_kernel(argument op, const array& x, argument dtype, argument out);

void bind_kernels(nb::module_& core);

}  // namespace upsweep::python
