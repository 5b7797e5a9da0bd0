#include <upsweep/detail/networks/runners.hpp>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>

#include <upsweep/detail/parallel/team.hpp>
#include <upsweep/detail/scan/checks.hpp>

namespace upsweep::detail {

// Steps per task. The most is about 50 us of cheap steps; the fewest keeps tiny levels on one
// thread.
constexpr std::size_t most_steps_per_task = 16384;
constexpr std::size_t fewest_steps_per_task = 8;
// Between those, enough tasks to balance the load on a large machine.
constexpr std::size_t tasks_per_level = 256;

void for_step_runs(threads limit, const network& net, std::size_t level, bool cheap,
                   function_ref<void(std::size_t, std::span<const network::step>)> body) {
  const std::size_t count = net.step_count(level);
  const std::size_t grain =
      cheap ? most_steps_per_task
            : std::clamp(count / tasks_per_level, fewest_steps_per_task, most_steps_per_task);
  parallel::for_ranges(limit, count, grain, [&](std::size_t k, std::size_t last) {
    std::array<network::step, 32> steps;  // few, as each level of a serial network clears them
    while (k < last) {
      const std::span run(steps.data(), std::min(steps.size(), last - k));
      net.steps(level, k, run);
      body(k, run);
      k += run.size();
    }
  });
}

void check_runnable(const network& net, std::size_t inputs) {
  if (inputs != net.size()) refuse_size("the network's input", inputs, net.size());
  if (net.built_in()) return;
  if (const network_verdict verdict = check(net); !verdict) {
    throw std::invalid_argument("upsweep: network '" + net.name() +
                                "' is not a scan: " + verdict.fault);
  }
}

}  // namespace upsweep::detail
