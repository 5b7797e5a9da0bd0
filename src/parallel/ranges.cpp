// Shares runs of indices among a team, each to the first member that is free.
#include <upsweep/detail/parallel/team.hpp>

#include <algorithm>
#include <atomic>

#include <upsweep/detail/parallel/interrupt.hpp>

namespace upsweep::parallel {

void for_ranges(threads limit, std::size_t n, std::size_t grain,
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
        interruption_point();
        body(run * grain, std::min(n, (run + 1) * grain));
      }
    } catch (...) {
      next = runs;
      throw;
    }
  });
}

}  // namespace upsweep::parallel
