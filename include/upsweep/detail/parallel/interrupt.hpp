// Stopping a long call from outside, as Ctrl-C does in Python.
#pragma once

#include <upsweep/detail/parallel/function_ref.hpp>

namespace upsweep::parallel {

/// Runs `work`, and calls `should_stop` on this thread about ten times a second meanwhile. Once
/// that is true, every thread of the work unwinds from its next interruption point, which leaves
/// the outputs partly written. Returns false if so. `should_stop` may call the library, and must
/// not throw. If it is empty, nothing stops `work`, not even a watch further out.
bool run_watched(detail::function_ref<bool()> should_stop, detail::function_ref<void()> work);

/// Throws if this thread's work is to stop. for_ranges() has one before each run and blocked_scan()
/// before each chunk, so only a loop that can take longer than some 50 ms between those needs its
/// own. It costs a function call, and under a watch a look at the clock.
void interruption_point();

}  // namespace upsweep::parallel
