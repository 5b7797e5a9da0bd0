// How two ranks pass long blocks. Any way can take twice the time of another, by whether the cores
// share a cache and whether the data was just written, and all give the same bits. So the ranks
// time them, on the program's own calls.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

namespace upsweep::mpi::shared {

enum class transport : std::uint8_t {
  ring,
  /// The ring, written with non-temporal stores. A core may get a line sooner from memory than from
  /// a cache that it does not share.
  ring_past_cache,
  direct,
};

/// For one collective and one class of lengths.
class trials {
 public:
  /// Nanoseconds a KiB. Not a float, whose arithmetic could trap in the program's mode.
  using duration = std::uint64_t;

  /// The sender's part, which calls `run(transport)`. `swap(x)` waits for the receiver and gives
  /// its followed(), so that neither counts the wait for a rank that came late.
  template <class Swap, class Run>
  void lead(std::size_t bytes, Swap swap, Run run) {
    const unsigned turn = calls_++ % period;
    if (turn == 0) order_ = bytes < long_block ? std::span<const transport>(for_short) : for_long;
    if (turn <= order_.size()) {
      const duration slowest = std::max(last_, swap(last_));
      if (turn == 0) {
        best_.fill(never);
      } else {
        duration& best = best_[static_cast<int>(order_[turn - 1])];
        best = std::min(best, slowest);
      }
    }
    if (turn >= order_.size()) {
      return run(static_cast<transport>(std::ranges::min_element(best_) - best_.begin()));
    }
    last_ = never;
    last_ = time(bytes, [&] { run(order_[turn]); });
  }

  /// The receiver's part, after a swap.
  template <class Run>
  void follow(std::size_t bytes, Run run) {
    followed_ = time(bytes, run);
  }
  [[nodiscard]] duration followed() const { return followed_; }

 private:
  using enum transport;

  // A way's first call warms it up, and another may be disturbed. A long block warms the ring by
  // itself, and a doubt goes to the way that MPI would take. The trials cost about 2%.
  static constexpr std::array for_short{
      direct, direct, ring_past_cache, ring_past_cache, ring_past_cache, ring,
      ring,   ring,   direct,          direct};
  static constexpr std::array for_long{direct, direct, ring_past_cache, ring, direct};
  static constexpr std::size_t long_block = 1 << 20;
  static constexpr unsigned period = 256;
  static constexpr duration never = std::numeric_limits<duration>::max();

  template <class Run>
  static duration time(std::size_t bytes, Run run) {
    const auto start = std::chrono::steady_clock::now();
    run();
    const std::chrono::nanoseconds spent = std::chrono::steady_clock::now() - start;
    return static_cast<duration>(spent.count()) * 1024 / bytes;
  }

  unsigned calls_ = 0;
  std::span<const transport> order_;
  duration last_ = 0, followed_ = 0;
  /// By transport.
  std::array<duration, 3> best_{};
};

}  // namespace upsweep::mpi::shared
