#include <upsweep/detail/parallel/trial.hpp>

#include <algorithm>
#include <chrono>

#include <upsweep/detail/parallel/interrupt.hpp>
#include <upsweep/order/sizes.hpp>

namespace upsweep::detail {
namespace {

// The work that repays a thread: waking one costs its caller 15 us, and it comes 40 us later.
constexpr std::chrono::microseconds least_share{100};

// Work as fast as this is bound by the cache.
constexpr std::size_t cache_bytes_per_nanosecond = 12;

}  // namespace

team_work begin_alone(threads limit, std::size_t n, std::size_t element_bytes, std::size_t trial,
                      function_ref<void(index_range)> alone) {
  const auto start = std::chrono::steady_clock::now();
  alone({0, trial});
  const auto taken = std::chrono::steady_clock::now() - start;
  // In integers, which leave the caller's floating-point flags alone.
  const std::size_t shares = taken * ((n - trial) / trial) / least_share;
  const bool cache_bound =
      taken < std::chrono::nanoseconds(trial * element_bytes / cache_bytes_per_nanosecond);
  threads team = team_for(limit, shares, 1);
  if (cache_bound) team = team_in_cache(team, n * element_bytes);
  if (team.count() > 1) return {{trial, n - trial}, team};
  for (std::size_t done = trial; done < n; done += order::group_size) {
    parallel::interruption_point();
    alone({done, std::min(order::group_size, n - done)});
  }
  return {{n, 0}, team};
}

}  // namespace upsweep::detail
