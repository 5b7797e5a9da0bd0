#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include <upsweep/algorithms/sliding.hpp>

#include "support/contest.hpp"

namespace upsweep::bench {
namespace {

constexpr std::size_t elements = 10'000'000;

/// Keeps the indices whose values no later one has beaten.
template <class Start>
void monotonic_queue(const std::vector<double>& x, Start start, std::vector<double>& y,
                     std::vector<std::uint32_t>& queue) {
  std::size_t head = 0, tail = 0;
  for (std::uint32_t i = 0; i < x.size(); ++i) {
    while (tail > head && x[queue[tail - 1]] <= x[i]) --tail;
    queue[tail++] = i;
    while (queue[head] < start(i)) ++head;
    y[i] = x[queue[head]];
  }
}

/// A value that has left the window still spoils this one.
void add_and_subtract(const std::vector<double>& x, std::size_t window, std::vector<double>& y) {
  double sum = 0;
  for (std::size_t i = 0; i < window; ++i) y[i] = sum += x[i];
  for (std::size_t i = window; i < x.size(); ++i) y[i] = sum += x[i] - x[i - window];
}

enum class job { sum, maximum, maximum_by_starts };

void slide(contest& race, job kind, std::size_t window) {
  std::mt19937_64 random(1);
  std::vector<double> x(elements), y(elements);
  for (double& value : x) value = std::generate_canonical<double, 53>(random);
  std::vector<std::uint32_t> queue(elements), starts(elements);
  const auto add_ours = [&](const auto& windows, auto op) {
    race.add("upsweep", [&, op] { sliding_reduce(x, windows, y, op); });
    race.add("upsweep, one thread", [&, op] { sliding_reduce(threads(1), x, windows, y, op); });
  };
  if (kind == job::sum) {
    add_ours(window, plus{});
    race.add("add and subtract", [&] { add_and_subtract(x, window, y); });
  } else if (kind == job::maximum) {
    add_ours(window, maximum{});
    const auto start = [window](std::size_t i) { return i - std::min(i, window - 1); };
    race.add("monotonic queue", [&, start] { monotonic_queue(x, start, y, queue); });
  } else {
    std::vector<double> times(elements);
    std::exponential_distribution<double> wait;
    for (std::uint32_t i = 1, start = 0; i < elements; ++i) {
      times[i] = times[i - 1] + wait(random);
      while (times[i] - times[start] >= static_cast<double>(window)) ++start;
      starts[i] = start;
    }
    add_ours(starts, maximum{});
    const auto start = [&](std::size_t i) { return starts[i]; };
    race.add("monotonic queue", [&, start] { monotonic_queue(x, start, y, queue); });
  }
  race.run();
}

const bool windows_added = [] {
  for (const std::size_t window : {5, 100, 10'000, 1'000'000}) {
    const auto add = [window](const std::string& name, job kind) {
      add_contest("sliding " + name + ", window " + std::to_string(window),
                  [=](contest& race) { slide(race, kind, window); });
    };
    add("sum", job::sum);
    add("maximum", job::maximum);
    add("maximum by starts", job::maximum_by_starts);
  }
  return true;
}();

}  // namespace
}  // namespace upsweep::bench
