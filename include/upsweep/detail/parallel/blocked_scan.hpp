// The three-phase blocked scan (examples/textbook/blocked.hpp), in one pass over memory.
//
// Each thread claims a chunk that fits its cache, and takes it through all three phases:
//   up-sweep    reduces the chunk to its total, beside the other threads;
//   spine       takes the shared carry and advances it by that total, alone and in chunk order;
//   down-sweep  writes the chunk's outputs from the carry that it took, beside the other threads.
// So a chunk's down-sweep begins only when every earlier chunk has finished its up-sweep.
#pragma once

#include <algorithm>
#include <cstddef>

#include <upsweep/detail/parallel/team.hpp>

namespace upsweep::detail {

// A chunk's buffer, with the input that passes beside it, fits a 512 KiB level 2 cache.
inline constexpr std::size_t chunk_bytes = std::size_t{128} << 10;

/// `count` elements from index `first` of the caller's array.
struct index_range {
  std::size_t first = 0;
  std::size_t count = 0;

  [[nodiscard]] std::size_t end() const { return first + count; }
};

/// One thread of a blocked_scan().
class scan_thread {
  struct no_prefetch {
    void operator()(index_range, std::size_t) const {}
  };

 public:
  /// Its number in the team, by which it may find buffers that were made for it.
  [[nodiscard]] virtual std::size_t member() const = 0;

  /// Ends the scan early. The chunks already claimed still go through every phase.
  virtual void stop() = 0;

  /// Calls each phase on each chunk that this thread claims.
  template <class UpSweep, class Spine, class DownSweep>
  void run(const UpSweep& up_sweep, const Spine& spine, const DownSweep& down_sweep) {
    for (index_range chunk = claim(); chunk.count > 0; chunk = claim()) {
      up_sweep(chunk);
      take_turn([&spine, chunk] { spine(chunk); });
      down_sweep(chunk);
    }
  }

  /// The same, but the up-sweep of the next chunk alternates with the down-sweep of this one, so
  /// that reads and writes overlap. The sweeps take `(chunk, at)`, for the `step` elements at that
  /// offset. The down-sweep goes first, so the two may share a buffer. `prefetch` precedes both,
  /// with the arguments of the up-sweep, whose chunk is empty after the last.
  template <class UpSweep, class Spine, class DownSweep, class Prefetch = no_prefetch>
  void run_pipelined(std::size_t step, const UpSweep& up_sweep, const Spine& spine,
                     const DownSweep& down_sweep, const Prefetch& prefetch = {}) {
    index_range staged;
    do {
      const index_range next = claim();
      for (std::size_t at = 0; at < std::max(staged.count, next.count); at += step) {
        prefetch(next, at);
        if (at < staged.count) down_sweep(staged, at);
        if (at < next.count) up_sweep(next, at);
      }
      if (next.count > 0) take_turn([&spine, next] { spine(next); });
      staged = next;
    } while (staged.count > 0);
  }

 protected:
  ~scan_thread() = default;

 private:
  /// The next unclaimed chunk, or an empty range at the end. It is an interruption point.
  virtual index_range claim() = 0;

  /// Calls `spine` once every earlier chunk has had its turn, and sees what those wrote.
  virtual void take_turn(function_ref<void()> spine) = 0;
};

/// Scans `all` in chunks of `chunk_size`. On each of up to `limit` threads, `body` sets up what its
/// phases share, and runs them. If it throws std::bad_alloc before that, the others do its work.
/// Any other exception ends the scan, and reaches the caller.
void blocked_scan(threads limit, index_range all, std::size_t chunk_size,
                  function_ref<void(scan_thread&)> body);

}  // namespace upsweep::detail
