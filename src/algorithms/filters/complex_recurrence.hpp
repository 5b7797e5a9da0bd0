// Complex recurrences that are longer than the head of order/complex_recurrence.hpp.
#pragma once

#include "algorithms/recurrences/rows.hpp"

namespace upsweep::detail::filters {

// Each returns false, having done nothing, if every output is the plain loop's.

/// Outputs that are dropped are always the loop's.
template <class T>
bool solve_long(threads limit, const recurrence::problem<T>& task);

/// The arrays have the steps of `slices`, whose inputs are in the order of recurrence::array_index.
template <class T>
bool solve_long_slices(threads limit, any_array a, any_array b, any_array y,
                       const slice_set& slices, recurrence::entering_states<T> initial);

}  // namespace upsweep::detail::filters
