#include <upsweep/parallel/threads.hpp>

#include <pthread.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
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

}  // namespace upsweep
