// Reading a column of times, and checking their order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tables/windows/job.hpp"

namespace upsweep::tables::windows {

/// Rows [first, first + n) as unsigned numbers in the same order. Throws std::invalid_argument if
/// one is missing, unless `codes` says that it is in no group.
void read_times(const column& times, std::size_t first, std::size_t n, std::uint64_t* to,
                const std::uint32_t* codes = nullptr);

/// Turns one group's times, which may rise or fall, into the ticks since its first.
class group_clock {
 public:
  /// Throws std::invalid_argument if `time` turns back.
  [[gnu::always_inline]] std::uint64_t elapsed(std::uint64_t time, std::size_t row) {
    if (!moved_) start(time);
    time ^= falls_;
    if (time < latest_) refuse_order(row);
    latest_ = time;
    return time - first_;
  }

  /// A clock for any run of the column's rows, which goes in the direction of its first step.
  static group_clock of(const column& times);

 private:
  void start(std::uint64_t time) {
    if (!started_) first_ = latest_ = time;
    started_ = true;
    moved_ = time != first_;
    if (time >= first_) return;
    falls_ = ~std::uint64_t{0};
    first_ = latest_ = ~first_;
  }

  [[noreturn]] static void refuse_order(std::size_t row);

  std::uint64_t first_ = 0, latest_ = 0;
  std::uint64_t falls_ = 0;  // all ones if the times are complemented, to make them rise
  bool started_ = false, moved_ = false;
};

/// Rows [first, last), and the rows [from, to) that their windows hold.
struct time_run {
  std::size_t first, last, from, to;
};

/// Cuts a column that is one group into runs for threads. The cuts depend on the times alone.
std::vector<time_run> time_runs(const by_time& shape);

}  // namespace upsweep::tables::windows
