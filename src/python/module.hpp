// The parts of the module `upsweep._core`, and what they share.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>

#include <upsweep/detail/parallel/function_ref.hpp>
#include <upsweep/parallel/threads.hpp>

#include "python/array.hpp"

namespace upsweep::python {

void bind_scan(nb::module_& core);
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
