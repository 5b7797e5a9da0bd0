// The one file that knows oneTBB.
#include <upsweep/parallel/team.hpp>

#include <pthread.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdlib>
#include <exception>
#include <limits>
#include <string_view>

namespace upsweep {
namespace {

// oneTBB's workers do not survive fork, so a child does its work inline.
bool forked = false;
[[maybe_unused]] const int fork_watch = pthread_atfork(nullptr, nullptr, [] { forked = true; });

int limit_from_environment() {
  const char* setting = std::getenv("UPSWEEP_NUM_THREADS");
  const std::string_view text = setting != nullptr ? setting : "";
  if (text.empty()) return std::numeric_limits<int>::max();
  int limit = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), limit);
  if (error != std::errc() || end != text.data() + text.size() || limit < 1) {
    throw std::invalid_argument("upsweep: UPSWEEP_NUM_THREADS must be a positive integer, not '" +
                                std::string(text) + "'");
  }
  return limit;
}

}  // namespace

int threads::count() const {
  if (limit_ == 1 || forked) return 1;
  int limit = limit_;
  if (limit == 0) {
    static const int default_limit = limit_from_environment();
    limit = default_limit;
  }
  const std::size_t allowed =
      tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  limit = std::min(limit, tbb::this_task_arena::max_concurrency());
  return static_cast<int>(std::min(static_cast<std::size_t>(limit), allowed));
}

void parallel::run_team(int size, detail::function_ref<void(int)> body) {
  if (size <= 1 || forked) {
    for (int member = 0; member < size; ++member) body(member);
    return;
  }
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
  // These two counters state the ordering that oneTBB gives, for the thread sanitizer to see.
  std::atomic<int> started = 0;
  std::atomic<int> finished = 0;
  const auto run_member = [&](int member) {
    started.load(std::memory_order_acquire);
    try {
      // Isolated, so that a body that calls oneTBB cannot pick up a team-mate that waits for it.
      tbb::this_task_arena::isolate([&] { body(member); });
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
    finished.fetch_add(1, std::memory_order_release);
  };
  started.store(1, std::memory_order_release);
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
  finished.load(std::memory_order_acquire);
  if (failure) std::rethrow_exception(failure);
}

void parallel::for_ranges(threads limit, std::size_t n, std::size_t grain,
                          detail::function_ref<void(std::size_t, std::size_t)> body) {
  if (n <= grain) {
    if (n > 0) body(0, n);
    return;
  }
  const std::size_t runs = (n - 1) / grain + 1;
  std::atomic<std::size_t> next = 0;
  run_team(static_cast<int>(std::min<std::size_t>(limit.count(), runs)), [&](int) {
    try {
      for (std::size_t run; (run = next.fetch_add(1, std::memory_order_relaxed)) < runs;) {
        body(run * grain, std::min(n, (run + 1) * grain));
      }
    } catch (...) {
      next = runs;
      throw;
    }
  });
}

}  // namespace upsweep
