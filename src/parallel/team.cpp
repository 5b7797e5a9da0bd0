#include <upsweep/parallel/team.hpp>

#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <atomic>
#include <exception>

namespace upsweep {

void parallel::run_team(int size, detail::function_ref<void(int)> body) {
  if (size <= 1 || threads(size).count() == 1) {
    for (int member = 0; member < size; ++member) body(member);
    return;
  }
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
  const auto run_member = [&](int member) {
    try {
      // Isolated, so that a body that calls oneTBB cannot pick up a team-mate that waits for it.
      tbb::this_task_arena::isolate([&] { body(member); });
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  };
  tbb::this_task_arena::isolate([&] {
    // Its own context: cancelling the caller's tasks must not leave an output half written.
    tbb::task_group_context context(
        tbb::task_group_context::isolated,
        tbb::task_group_context::default_traits | tbb::task_group_context::fp_settings);
    tbb::task_group group(context);
    for (int member = 1; member < size; ++member) group.run([&, member] { run_member(member); });
    run_member(0);
    group.wait();
  });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace upsweep
