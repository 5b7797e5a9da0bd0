// Which of oneTBB's workers a team may call on.
#pragma once

#include <upsweep/detail/parallel/function_ref.hpp>

namespace upsweep::parallel {

/// The most threads that oneTBB would give the caller's arena, the caller among them.
int arena_width();

/// Runs `work` on this thread, where the tasks that it spawns for a team of `size` start no more
/// workers than the CPU quota pays for and the process has room for. That is the caller's arena if
/// it is no wider. Runs nothing if there is no worker to be had.
void with_workers(int size, detail::function_ref<void()> work);

}  // namespace upsweep::parallel
