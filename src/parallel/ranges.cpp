// Shares runs of indices among a team, each to the first member that is free.
#include <upsweep/detail/parallel/team.hpp>

#include <algorithm>
#include <atomic>
#include <vector>

#include <upsweep/detail/parallel/interrupt.hpp>

#include "parallel/openmp.hpp"

namespace upsweep::parallel {
namespace {

struct alignas(128) counter {  // on a pair of cache lines of its own
  std::atomic<std::size_t> count = 0;

  std::size_t next() { return count.fetch_add(1, std::memory_order_relaxed); }
};

}  // namespace

void for_ranges(threads limit, std::size_t n, std::size_t grain,
                detail::function_ref<void(std::size_t, std::size_t)> body) {
  if (n <= grain) {
    if (n > 0) body(0, n);
    return;
  }
  const std::size_t runs = (n - 1) / grain + 1;
  const std::size_t members = std::min<std::size_t>(limit.count(), runs);
  // OpenMP's loops give each thread one stretch of an array, which is then in that one's cache.
  const std::size_t stretches = openmp_threads::current != nullptr ? members : 1;
  std::vector<counter> many(stretches > 1 ? stretches : 0);
  counter one;
  counter* const taken = many.empty() ? &one : many.data();
  std::atomic<bool> failed = false;
  run_team(static_cast<int>(members), [&](int member) {
    try {
      for (std::size_t k = 0; k < stretches; ++k) {
        const std::size_t own = (member + k) % stretches;
        const std::size_t first = runs * own / stretches, end = runs * (own + 1) / stretches;
        for (std::size_t run; !failed && (run = first + taken[own].next()) < end;) {
          interruption_point();
          body(run * grain, std::min(n, (run + 1) * grain));
        }
      }
    } catch (...) {
      failed = true;
      throw;
    }
  });
}

}  // namespace upsweep::parallel
