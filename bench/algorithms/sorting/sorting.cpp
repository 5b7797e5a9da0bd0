#include <hwy/contrib/sort/vqsort.h>
#include <tbb/parallel_sort.h>

#include <algorithm>
#include <cstdint>
#include <execution>
#include <random>
#include <vector>

#include <upsweep/algorithms/compaction.hpp>
#include <upsweep/algorithms/radix_sort.hpp>

#include "scan/peers.hpp"
#include "support/contest.hpp"

namespace upsweep::bench {
namespace {

template <class T>
std::vector<T> random_keys(std::size_t n) {
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  std::vector<T> keys(n);
  for (T& key : keys) {
    key = std::is_floating_point_v<T> ? static_cast<T>(normal(random)) : static_cast<T>(random());
  }
  return keys;
}

void copy_half(contest& race) {
  const auto x = random_keys<std::int32_t>(large_bytes / sizeof(std::int32_t));
  std::vector<std::int32_t> y(x.size());
  const auto positive = [](std::int32_t value) { return value > 0; };
  race.add("upsweep", [&] { upsweep::copy_if(x, y, positive); });
  race.add("std::copy_if", [&] { std::copy_if(x.begin(), x.end(), y.begin(), positive); });
  race.add("std::copy_if, par_unseq", [&] {
    std::copy_if(std::execution::par_unseq, x.begin(), x.end(), y.begin(), positive);
  });
  race.run();
}

template <class T>
void sort_keys(contest& race, std::size_t n, bool with_tbb) {
  const auto shuffled = random_keys<T>(n);
  std::vector<T> keys(n);
  const auto add = [&](const char* name, auto sort) {
    race.enter(name, [&, sort](benchmark::State& state) {
      for ([[maybe_unused]] auto _ : state) {
        state.PauseTiming();
        keys = shuffled;
        state.ResumeTiming();
        sort();
      }
    });
  };
  const hwy::Sorter vqsort;
  add("upsweep", [&] { radix_sort(keys); });
  add("upsweep, one thread", [&] { radix_sort(threads(1), keys); });
  add("vqsort, one thread", [&] { vqsort(keys.data(), n, hwy::SortAscending()); });
  if (with_tbb) add("tbb::parallel_sort", [&] { tbb::parallel_sort(keys.begin(), keys.end()); });
  race.run();
}

const bool sorting_added = [] {
  constexpr std::size_t large = std::size_t{1} << 24;
  add_contest("copy_if, a random half of int32", copy_half);
  add_contest("sort 16M uint32", [](contest& c) { sort_keys<std::uint32_t>(c, large, true); });
  add_contest("sort 1M uint32", [](contest& c) { sort_keys<std::uint32_t>(c, large / 16, false); });
  add_contest("sort 16M uint64", [](contest& c) { sort_keys<std::uint64_t>(c, large, false); });
  add_contest("sort 16M normal floats", [](contest& c) { sort_keys<float>(c, large, false); });
  return true;
}();

}  // namespace
}  // namespace upsweep::bench
