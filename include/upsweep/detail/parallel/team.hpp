// Every way in which upsweep starts work on other threads.
#pragma once

#include <algorithm>
#include <cstddef>

#include <upsweep/detail/parallel/function_ref.hpp>
#include <upsweep/parallel/threads.hpp>

namespace upsweep::detail {

// Work that runs as fast as the caches repays no small team on less input than this. Cores that
// share no cache pass lines more slowly: from 1 to 8 MiB, two were up to 40% slower than one.
inline constexpr std::size_t cached_bytes = std::size_t{12} << 20;

/// `limit`, lowered until each thread has `share` of the `n` elements.
inline threads team_for(threads limit, std::size_t n, std::size_t share) {
  if (n < 2 * share) return threads(1);
  return threads(static_cast<int>(std::min<std::size_t>(limit.count(), n / share)));
}

/// `team`, or one thread if that is faster for such work on `bytes` of input. If each of two takes
/// 2.8 times as long over its share, four still gain.
inline threads team_in_cache(threads team, std::size_t bytes) {
  return bytes < cached_bytes && team.count() < 4 ? threads(1) : team;
}

}  // namespace upsweep::detail

namespace upsweep::parallel {

/// Calls `body(member)` for each member in [0, size), member 0 on the calling thread. Members may
/// run at once or one after another, so none may wait for another to start. The first exception
/// is rethrown when all that started have returned.
void run_team(int size, detail::function_ref<void(int)> body);

/// Calls `body(first, last)` on each run of `grain` indices in [0, n), the last maybe shorter.
/// The runs do not depend on the thread count, and a single run wakes no thread.
void for_ranges(threads limit, std::size_t n, std::size_t grain,
                detail::function_ref<void(std::size_t, std::size_t)> body);

}  // namespace upsweep::parallel
