#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include <upsweep/scan/segmented.hpp>

#include "scan/peers.hpp"
#include "support/contest.hpp"

namespace upsweep::bench {
namespace {

/// Each element ends its segment with the same chance, so no branch can predict a length.
std::vector<std::int64_t> random_starts(std::size_t n, double mean) {
  std::mt19937_64 random(1);
  std::geometric_distribution<std::int64_t> extra(1 / mean);
  std::vector<std::int64_t> starts{0};
  const auto end = static_cast<std::int64_t>(n);
  while (starts.back() < end) starts.push_back(std::min(end, starts.back() + 1 + extra(random)));
  return starts;
}

template <bool Reduces>
void loop_over_offsets(const float* x, const std::vector<std::int64_t>& starts, float* y) {
  for (std::size_t k = 0; k + 1 < starts.size(); ++k) {
    float total = 0;
    for (std::int64_t i = starts[k]; i < starts[k + 1]; ++i) {
      total += x[i];
      if constexpr (!Reduces) y[i] = total;
    }
    if constexpr (Reduces) y[k] = total;
  }
}

struct ragged_array {
  explicit ragged_array(double mean) : starts(random_starts(x.size(), mean)) {}

  std::vector<float> x = small_values<float>(large_bytes / sizeof(float));
  std::vector<std::int64_t> starts;
};

void scan_by_offsets(contest& race, double mean) {
  const ragged_array a(mean);
  std::vector<float> y(a.x.size());
  race.add("upsweep", [&] { segmented_inclusive_scan(a.x, offsets(a.starts), y); });
  race.add("plain loop", [&] { loop_over_offsets<false>(a.x.data(), a.starts, y.data()); });
  race.add_copies(a.x.data(), y.data(), large_bytes, threads().count());
  race.run();
}

void scan_by_flags(contest& race, double mean) {
  const ragged_array a(mean);
  std::vector<std::uint8_t> heads(a.x.size());
  for (std::size_t k = 0; k + 1 < a.starts.size(); ++k) heads[a.starts[k]] = 1;
  std::vector<float> y(a.x.size());
  race.add("upsweep", [&] { segmented_inclusive_scan(a.x, head_flags(heads), y); });
  race.add("plain loop", [&] {
    float total = 0;
    for (std::size_t i = 0; i < y.size(); ++i) y[i] = total = (heads[i] != 0 ? 0 : total) + a.x[i];
  });
  race.run();
}

void reduce_by_offsets(contest& race, double mean) {
  const ragged_array a(mean);
  std::vector<float> y(a.starts.size() - 1);
  race.add("upsweep", [&] { segmented_reduce(a.x, offsets(a.starts), y); });
  race.add("plain loop", [&] { loop_over_offsets<true>(a.x.data(), a.starts, y.data()); });
  race.run();
}

const bool segments_added = [] {
  const auto add = [](const char* work, void (*stage)(contest&, double), int mean) {
    add_contest(work + (", mean length " + std::to_string(mean)),
                [=](contest& race) { stage(race, mean); });
  };
  for (const int mean : {8, 1000, 100000, 30000000}) add("scan by offsets", scan_by_offsets, mean);
  for (const int mean : {8, 1000}) add("scan by flags", scan_by_flags, mean);
  for (const int mean : {8, 1000}) add("reduce by offsets", reduce_by_offsets, mean);
  return true;
}();

}  // namespace
}  // namespace upsweep::bench
