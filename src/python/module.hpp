// The parts of the module `upsweep._core`, and what they share.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <string>

#include <upsweep/detail/parallel/function_ref.hpp>
#include <upsweep/detail/scan/segments/table.hpp>
#include <upsweep/parallel/threads.hpp>

#include "python/array.hpp"

namespace upsweep::python {

/// The library's scans with one operator, from one element type to another, and what the
/// catalogues say of it.
struct kernel {
  element_type reads;
  element_type writes;
  element_type total;    // the type of a result, where the caller names none
  std::string identity;  // the bytes of the output for no elements
  bool lifts;            // whether an element may enter the scan as another value
  bool gives_index;      // whether an output is an element's place in the scan
  bool slow;             // whether it takes some ten times as long as a copy

  void (*scan)(threads, const array& x, const array& y, axis, bool stoppable);
  /// Null for `long double`.
  void (*scan_segments)(threads, const array& x, const detail::segment_table&, const array& y,
                        bool exclusive, bool stoppable);
};

void bind_kernels(nb::module_& core);
void bind_segments(nb::module_& core);
void bind_algorithms(nb::module_& core);
void bind_fenwick(nb::module_& core);

/// The package passes 0 for the default.
inline threads limit_of(int count) { return count == 0 ? threads() : threads(count); }

/// Runs `work`, which must touch no Python object, without the GIL unless `elements` is small.
/// If it is `stoppable`, Python's signal handlers run at its interruption points, where it must
/// hold no lock, and their exception ends it. Work that writes the user's `out` is not: half of
/// that would be neither its old contents nor the result.
void without_gil(std::size_t elements, detail::function_ref<void()> work, bool stoppable = true);

}  // namespace upsweep::python
