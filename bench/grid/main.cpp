// Usage: bench_grid [REGEX [SEED]]
//
// Prints each cell whose "operator | shape | size" matches, as a table for summary.py and
// heat_map.py. With a seed, it draws the sizes and the shapes at random.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <random>
#include <regex>

#include "grid.hpp"

namespace upsweep::bench {
namespace {

// Below this, a cell's floor is a fixed cost over the loop.
constexpr std::size_t least_rated = 256;
constexpr double fixed_nanoseconds = 15;

/// The shapes of about `n` elements. `pick(usual)` gives a dimension.
template <class Pick>
void add_shapes(std::vector<shape>& all, std::size_t n, Pick pick) {
  all.insert(all.end(), {{"scan", call::scan, 1, n},
                         {"exclusive", call::exclusive, 1, n},
                         {"reverse", call::reverse, 1, n},
                         {"reduce", call::reduce, 1, n}});
  if (n < 64) return;
  const std::size_t segment = std::min(pick(50), n), row = pick(8), rows = pick(4),
                    narrow = pick(4);
  const std::size_t wide = std::min(pick(1024), n / 4), time = pick(16), channels = pick(6),
                    tiny = 3 - row % 2;
  const std::size_t middling = std::min(pick(45), n / 4);
  all.insert(all.end(), {{"segmented", call::segmented, n / segment, segment},
                         {"short rows", call::along_axis, n / row, row},
                         {"tiny rows", call::along_axis, n / tiny, tiny},
                         {"reversed rows", call::reversed_rows, n / row, row},
                         {"exclusive rows", call::exclusive_rows, n / tiny, tiny},
                         {"few rows", call::along_axis, 1, rows, n / rows},
                         {"narrow columns", call::along_axis, 1, n / narrow, narrow},
                         {"middling columns", call::along_axis, 1, n / middling, middling},
                         {"wide columns", call::along_axis, 1, n / wide, wide},
                         {"three axes", call::along_axis, n / time / channels + 1, time, channels},
                         {"strided", call::along_axis, 1, n / 2, 1, 2}});
}

std::vector<shape> shapes(const char* seed) {
  std::mt19937_64 random(seed != nullptr ? std::stoull(seed) : 0);
  const auto pick = [&](std::size_t usual) {  // from half of it to twice
    return seed != nullptr ? usual / 2 + random() % (usual * 3 / 2) : usual;
  };
  std::vector<shape> all;
  for (const int bits : {4, 6, 8, 9, 12, 14, 16, 18, 20, 23})
    add_shapes(all, pick(std::size_t{1} << bits), pick);
  all.push_back({"scan", call::scan, 1, std::size_t{1} << 26});
  return all;
}

/// The median nanoseconds of each body, from batches that take turns.
std::array<double, 3> time_each(const std::array<std::function<void()>, 3>& bodies) {
  const auto batch = [](const std::function<void()>& body, std::size_t calls) {
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t k = 0; k < calls; ++k) {
      body();
      benchmark::ClobberMemory();
    }
    const std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - start;
    return taken.count() / static_cast<double>(calls);
  };
  constexpr double batch_nanoseconds = 5e5;
  std::array<std::size_t, 3> calls{1, 1, 1};
  for (std::size_t k = 0; k < 3; ++k) {
    calls[k] += static_cast<std::size_t>(batch_nanoseconds / batch(bodies[k], 1));
    // That first call was cold.
    if (calls[k] > 1)
      calls[k] = 1 + static_cast<std::size_t>(batch_nanoseconds / batch(bodies[k], calls[k]));
  }
  constexpr std::size_t rounds = 5;
  std::array<std::array<double, rounds>, 3> times{};
  for (std::size_t round = 0; round < rounds; ++round) {
    for (std::size_t k = 0; k < 3; ++k) {
      bodies[k]();  // which takes the caches back from the entrant before
      times[k][round] = batch(bodies[k], calls[k]);
    }
  }
  for (auto& each : times) std::ranges::sort(each);
  return {times[0][rounds / 2], times[1][rounds / 2], times[2][rounds / 2]};
}

void run(const subject& each, const std::regex& wanted, const char* seed) {
  for (const shape& s : shapes(seed)) {
    const std::string name = each.name + " | " + s.name + " | " + std::to_string(s.size());
    const auto cell = std::regex_search(name, wanted) ? each.enter(s) : std::nullopt;
    if (!cell) continue;
    const auto [loop, ours, alone] = time_each(
        {[&] { cell->loop(); }, [&] { cell->ours(threads()); }, [&] { cell->ours(threads(1)); }});
    const double rated = s.kind == call::reduce ? each.least.reduce : each.least.scans;
    const double floor = s.size() >= least_rated ? rated : loop / (loop + fixed_nanoseconds);
    std::printf("| %s | %.0f | %.0f | %.3f | %.2f | %.2f%s |\n", name.c_str(), loop, ours,
                loop / ours, alone / ours, floor, loop / ours < floor ? ", missed" : "");
    std::fflush(stdout);
  }
}

}  // namespace
}  // namespace upsweep::bench

int main(int argc, char** argv) {
  using namespace upsweep::bench;
  const std::regex wanted(argc > 1 ? argv[1] : "");
  std::puts(
      "| Operator | Shape | Elements | Loop, ns | upsweep, ns | Over the loop | Over one thread "
      "| Floor |\n| --- | --- | --- | --- | --- | --- | --- | --- |");
  for (const auto make : enrolment::all()) {
    for (const subject& each : make()) run(each, wanted, argc > 2 ? argv[2] : nullptr);
  }
}
