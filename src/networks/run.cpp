#include <upsweep/networks/run.hpp>

#include <array>
#include <stdexcept>
#include <string>

#include <upsweep/parallel/team.hpp>

namespace upsweep::detail {

void for_step_runs(threads limit, const network& net, std::size_t level, std::size_t grain,
                   function_ref<void(std::size_t, std::span<const network::step>)> body) {
  parallel::for_ranges(limit, net.step_count(level), grain, [&](std::size_t k, std::size_t last) {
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
