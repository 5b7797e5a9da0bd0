#include "tables/windows/clock.hpp"

#include <algorithm>
#include <ranges>
#include <stdexcept>
#include <string>

#include <upsweep/detail/windows/planner.hpp>

namespace upsweep::tables::windows {
namespace {

constexpr std::size_t times_strip = 512;  // on the stack

// Enough to balance a large team, and few enough that finding them costs nothing.
constexpr std::size_t most_time_runs = 128;

// A run is this many times as long as its first window, whose rows another run has read already.
constexpr std::size_t windows_in_time_run = 4;

std::uint64_t time_at(const column& times, std::size_t row) {
  std::uint64_t time = 0;
  read_times(times, row, 1, &time);
  return time;
}

/// The first row of [first, last) for which `holds` is false, as it is for all later ones.
template <class Predicate>
std::size_t first_row_not(std::size_t first, std::size_t last, const Predicate& holds) {
  while (first < last) {
    const std::size_t middle = first + (last - first) / 2;
    holds(middle) ? first = middle + 1 : last = middle;
  }
  return first;
}

}  // namespace

void read_times(const column& times, std::size_t first, std::size_t n, std::uint64_t* to,
                const std::uint32_t* codes) {
  const std::uint64_t sign = times.type() == detail::element_of<std::uint64_t> ? 0 : 1ULL << 63;
  std::uint8_t present[times_strip];
  for (std::size_t at = 0; at < n; at += times_strip) {
    const std::size_t count = std::min(times_strip, n - at);
    const std::uint64_t* const from = times.read(first + at, count, to + at, present);
    for (std::size_t i = 0; i < count; ++i) {
      to[at + i] = from[i] ^ sign;
      if (present[i] == 0 && (codes == nullptr || codes[at + i] != no_group)) {
        throw std::invalid_argument("upsweep: the time in row " + std::to_string(first + at + i) +
                                    " is missing");
      }
    }
  }
}

void group_clock::refuse_order(std::size_t row) {
  throw std::invalid_argument("upsweep: the times must be sorted, within each group, but row " +
                              std::to_string(row) + " is out of order");
}

group_clock group_clock::of(const column& times) {
  group_clock clock;
  std::uint64_t strip[times_strip];
  for (std::size_t at = 0; at < times.size() && !clock.moved_; at += times_strip) {
    const std::size_t count = std::min(times_strip, times.size() - at);
    read_times(times, at, count, strip);
    for (std::size_t i = 0; i < count && !clock.moved_; ++i) clock.start(strip[i]);
  }
  clock.moved_ = true;
  return clock;
}

std::vector<time_run> time_runs(const by_time& shape) {
  const std::size_t n = shape.times.size();
  const std::size_t least = std::max(detail::least_window_run, n / most_time_runs);
  std::vector<time_run> runs{{0, n, 0, n}};
  for (std::size_t row = least; row < n;) {
    const std::uint64_t time = time_at(shape.times, row);
    const auto distance = [&](std::size_t other) {
      const std::uint64_t then = time_at(shape.times, other);
      return std::max(time, then) - std::min(time, then);
    };
    const std::size_t from =
        first_row_not(0, row, [&](std::size_t other) { return distance(other) >= shape.back; });
    const std::size_t to =
        first_row_not(row, n, [&](std::size_t other) { return distance(other) < shape.ahead; });
    runs.back().last = row;
    runs.back().to = std::max(to, row + 1);  // so that the order is checked across the cut
    runs.push_back({row, n, from, n});
    row += std::max(least, windows_in_time_run * (to - from));
  }
  return runs;
}

}  // namespace upsweep::tables::windows
