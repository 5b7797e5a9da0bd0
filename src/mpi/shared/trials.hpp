// Whether two ranks copy long blocks directly, or through the ring. Either can take twice the time
// of the other, by whether the cores share a cache and whether the data was just written, and both
// give the same bits. So the ranks time both, on the program's own calls.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <limits>

namespace upsweep::mpi::shared {

/// For one collective and one class of lengths.
class trials {
 public:
  /// Calls `run(direct)`. `swap(x)` waits for the other rank and gives its x, so that both see the
  /// same times, and none counts the wait for a rank that came late.
  template <class Swap, class Run>
  void call(std::size_t bytes, Swap swap, Run run) {
    const unsigned turn = calls_++ % period;
    if (turn <= 2 * tries) {
      const float slowest = std::max(last_, swap(last_));
      if (turn == 0) {
        best_ = {never, never};
      } else {
        float& best = best_[is_direct(turn - 1)];
        best = std::min(best, slowest);
      }
    }
    if (turn >= 2 * tries) return run(best_[1] < best_[0]);
    last_ = never;
    const auto start = std::chrono::steady_clock::now();
    run(is_direct(turn));
    const std::chrono::duration<float, std::nano> spent = std::chrono::steady_clock::now() - start;
    last_ = spent.count() / static_cast<float>(bytes);
  }

 private:
  // A way's first call warms it up, and another may be disturbed. The trials cost about 2%.
  static constexpr unsigned tries = 3, period = 128;
  static constexpr float never = std::numeric_limits<float>::infinity();

  static constexpr bool is_direct(unsigned turn) { return turn < tries; }

  unsigned calls_ = 0;
  float last_ = 0;
  /// Nanoseconds a byte, through the ring and directly.
  std::array<float, 2> best_{};
};

}  // namespace upsweep::mpi::shared
