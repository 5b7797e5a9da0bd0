#include <concepts>
#include <cstdint>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include <upsweep/scan/grouped.hpp>

#include "support/contest.hpp"

namespace upsweep::bench {
namespace {

constexpr std::size_t rows = 10'000'000;

template <class T, bool Reduces>
void sum_by_group(contest& race, int count, bool sorted) {
  std::mt19937_64 random(1);
  std::vector<int> ids(rows);
  std::vector<T> x(rows), y(Reduces ? count : rows);
  for (std::size_t i = 0; i < rows; ++i) {
    ids[i] = static_cast<int>(sorted ? i * count / rows : random() % count);
    x[i] = static_cast<T>(random() % 1000);
  }
  race.add("upsweep", [&] {
    if constexpr (Reduces) {
      grouped_reduce(x, groups(ids, count), y);
    } else {
      grouped_inclusive_scan(x, groups(ids, count), y);
    }
  });
  race.add("plain loop", [&] {
    std::vector<T> totals(count);
    for (std::size_t i = 0; i < rows; ++i) {
      totals[ids[i]] += x[i];
      if constexpr (!Reduces) y[i] = totals[ids[i]];
    }
    if constexpr (Reduces) y = std::move(totals);
  });
  if constexpr (std::floating_point<T> && !Reduces) {
    race.add("Kahan's loop", [&] {
      std::vector<std::pair<T, T>> totals(count);
      for (std::size_t i = 0; i < rows; ++i) {
        auto& [sum, excess] = totals[ids[i]];
        const T corrected = x[i] - excess, next = sum + corrected;
        excess = (next - sum) - corrected;
        y[i] = sum = next;
      }
    });
  }
  race.run();
}

const bool groups_added = [] {
  const auto add = [](const std::string& work, void (*stage)(contest&, int, bool)) {
    for (const int count : {4, 1000, 1'000'000}) {
      add_contest(work + ", " + std::to_string(count) + " groups",
                  [=](contest& race) { stage(race, count, false); });
    }
    add_contest(work + ", 1000 sorted groups", [=](contest& race) { stage(race, 1000, true); });
  };
  add("scan of double", sum_by_group<double, false>);
  add("scan of int64", sum_by_group<std::int64_t, false>);
  add("reduce of double", sum_by_group<double, true>);
  add("reduce of int64", sum_by_group<std::int64_t, true>);
  return true;
}();

}  // namespace
}  // namespace upsweep::bench
