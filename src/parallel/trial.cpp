#include <upsweep/detail/parallel/trial.hpp>

#include <algorithm>
#include <chrono>

#include <upsweep/detail/parallel/interrupt.hpp>
#include <upsweep/order/sizes.hpp>

namespace upsweep::detail {
namespace {

// The work that repays a thread. With 40 us, waking one and moving the data to its cache cost up to
// a quarter more than it saved.
constexpr std::chrono::microseconds least_share{100};

}  // namespace

team_work begin_alone(threads limit, std::size_t n, std::size_t trial,
                      function_ref<void(index_range)> alone) {
  const auto start = std::chrono::steady_clock::now();
  alone({0, trial});
  const auto taken = std::chrono::steady_clock::now() - start;
  // In integers, which leave the caller's floating-point flags alone.
  const std::size_t shares = taken * ((n - trial) / trial) / least_share;
  const threads team = team_for(limit, shares, 1);
  if (team.count() > 1) return {{trial, n - trial}, team};
  for (std::size_t done = trial; done < n; done += order::group_size) {
    parallel::interruption_point();
    alone({done, std::min(order::group_size, n - done)});
  }
  return {{n, 0}, team};
}

}  // namespace upsweep::detail
