// Choosing the threads for work of unknown cost, by timing its start.
#pragma once

#include <cstddef>

#include <upsweep/detail/parallel/blocked_scan.hpp>

namespace upsweep::detail {

/// The elements that are left, and the threads that they repay.
struct team_work {
  index_range rest;
  threads team;
};

/// Calls `alone` on the first `trial` of `n` elements, for `trial` <= n. If at that pace the rest
/// repays no second thread, it is given that too, in whole groups with interruption points between.
team_work begin_alone(threads limit, std::size_t n, std::size_t element_bytes, std::size_t trial,
                      function_ref<void(index_range)> alone);

}  // namespace upsweep::detail
