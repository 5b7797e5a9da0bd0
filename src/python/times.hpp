// Scans of timedelta64 and datetime64 by the kernels for integers, where no NaT must spread.
#pragma once

#include "python/module.hpp"

namespace upsweep::python {

/// The result of `scan()` on the counts in `times`, or None, with `out` as it was, if that might
/// not be the result for times.
nb::object scan_counts(argument op, const array& times, argument out, threads limit,
                       detail::function_ref<nb::object()> scan);

/// Calls `scan()`, which reads `x` and returns its result or None. To it, times are 64-bit counts.
template <class Scan>
nb::object scan_numbers_or_times(argument op, array& x, argument dtype, argument out, threads limit,
                                 const Scan& scan) {
  return x.type() || dtype || !x.count_times() ? scan() : scan_counts(op, x, out, limit, scan);
}

}  // namespace upsweep::python
