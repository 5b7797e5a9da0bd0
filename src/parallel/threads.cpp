#include <upsweep/parallel/threads.hpp>

#include <pthread.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <string_view>

#include "parallel/quota.hpp"
#include "parallel/workers.hpp"

namespace upsweep {
namespace {

// oneTBB's workers do not survive fork, so a child does its work inline.
bool forked = false;
[[maybe_unused]] const int fork_watch = pthread_atfork(nullptr, nullptr, [] { forked = true; });

int limit_from_environment() {
  const char* setting = std::getenv("UPSWEEP_NUM_THREADS");
  const std::string_view text = setting != nullptr ? setting : "";
  if (text.empty()) return parallel::cpu_quota();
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
  if (limit_ > 0) return std::min(limit_, parallel::arena_width());
  static const int default_limit = limit_from_environment();
  return std::min(default_limit, parallel::arena_width());
}

}  // namespace upsweep
