#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <cstdint>
#include <execution>
#include <numeric>
#include <string>

#include <upsweep/scan/axis.hpp>

#include "scan/peers.hpp"
#include "support/contest.hpp"

namespace upsweep::bench {
namespace {

template <class T, bool AllCores>
void large_sum(contest& race) {
  const auto x = small_values<T>(large_bytes / sizeof(T));
  std::vector<T> y(x.size());
  const threads limit = AllCores ? threads() : threads(1);
  race.add("upsweep", [&] { upsweep::inclusive_scan(limit, x, y); });
  race.add_copies(x.data(), y.data(), large_bytes, limit.count());
  race.add("std::inclusive_scan", [&] { std::inclusive_scan(x.begin(), x.end(), y.begin()); });
  race.add("omp simd inscan", [&] { omp_simd_scan(x.data(), y.data(), x.size()); });
  if constexpr (AllCores) {
    race.add("std::inclusive_scan, par_unseq", [&] {
      std::inclusive_scan(std::execution::par_unseq, x.begin(), x.end(), y.begin());
    });
    race.add("tbb::parallel_scan", [&] { tbb_scan(x, y, T{}, std::plus<>()); });
  }
  race.run();
}

template <class T>
void short_sum(contest& race, std::size_t n) {
  const auto x = small_values<T>(n);
  std::vector<T> y(n);
  race.add("upsweep", [&] { upsweep::inclusive_scan(x, y); });
  race.add("std::inclusive_scan", [&] { std::inclusive_scan(x.begin(), x.end(), y.begin()); });
  if (n == 4096) race.add("omp simd inscan", [&] { omp_simd_scan(x.data(), y.data(), n); });
  race.run();
}

template <int Axis>
void square(contest& race) {
  constexpr std::size_t side = 8192;
  const auto x = small_values<float>(side * side);
  std::vector<float> y(x.size());
  race.add("upsweep", [&] {
    upsweep::inclusive_scan(strided(x.data(), {side, side}), strided(y.data(), {side, side}),
                            axis(Axis));
  });
  race.add_copies(x.data(), y.data(), x.size() * sizeof(float), threads().count());
  race.run();
}

// upsweep would cap the threads at the cores, so a larger arena makes it really start them.
void oversubscribed(contest& race) {
  const auto x = small_values<float>(large_bytes / sizeof(float));
  std::vector<float> y(x.size());
  const int cores = threads().count();
  const tbb::global_control allow(tbb::global_control::max_allowed_parallelism,
                                  2 * static_cast<std::size_t>(cores));
  tbb::task_arena crowd(2 * cores);
  race.add("upsweep, two threads a core",
           [&] { crowd.execute([&] { upsweep::inclusive_scan(threads(2 * cores), x, y); }); });
  race.add("upsweep, one thread a core", [&] { upsweep::inclusive_scan(threads(cores), x, y); });
  race.run();
}

template <class T>
void add_sums(const std::string& type) {
  add_contest("256 MiB of " + type + ", all cores", large_sum<T, true>);
  if (sizeof(T) == 4) add_contest("256 MiB of " + type + ", one thread", large_sum<T, false>);
  for (const std::size_t n : {1, 7, 15, 16, 31, 100, 4096, 65536, 300000}) {
    add_contest("length " + std::to_string(n) + " of " + type,
                [n](contest& race) { short_sum<T>(race, n); });
  }
}

const bool sums_added = [] {
  add_sums<std::int32_t>("int32");
  add_sums<std::int64_t>("int64");
  add_sums<float>("float");
  add_sums<double>("double");
  add_contest("axis 0 of 8192 x 8192 floats", square<0>);
  add_contest("axis 1 of 8192 x 8192 floats", square<1>);
  return add_contest("twice as many threads as cores", oversubscribed);
}();

}  // namespace
}  // namespace upsweep::bench
