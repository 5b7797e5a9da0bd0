// upsweep::numeric beside the range calls on vectors, and beside the standard's on other iterators.
#include <cstdint>
#include <deque>
#include <list>
#include <numeric>
#include <string>
#include <vector>

#include <upsweep/numeric.hpp>
#include <upsweep/scan/scan.hpp>

#include "support/contest.hpp"

namespace upsweep::bench {
namespace {

using benchmark::DoNotOptimize;

template <class Container>
Container small_values(std::size_t n) {
  Container x;
  for (std::size_t i = 0; i < n; ++i) x.push_back(static_cast<int>(i * 7 % 5) - 2);
  return x;
}

template <class T>
void scan_vector(contest& race, std::size_t n) {
  const auto x = small_values<std::vector<T>>(n);
  std::vector<T> y(n);
  race.add("upsweep::numeric", [&] { numeric::inclusive_scan(x.begin(), x.end(), y.begin()); });
  race.add("the range call", [&] { upsweep::inclusive_scan(x, y); });
  race.add("std", [&] { std::inclusive_scan(x.begin(), x.end(), y.begin()); });
  race.run();
}

template <class T>
void multiply_vectors(contest& race, std::size_t n) {
  const auto x = small_values<std::vector<T>>(n), y = x;
  race.add("upsweep::numeric",
           [&] { DoNotOptimize(numeric::transform_reduce(x.begin(), x.end(), y.begin(), T())); });
  race.add("std",
           [&] { DoNotOptimize(std::transform_reduce(x.begin(), x.end(), y.begin(), T())); });
  race.run();
}

template <class Container>
void reduce_any(contest& race, std::size_t n) {
  const auto x = small_values<Container>(n);
  race.add("upsweep::numeric", [&] { DoNotOptimize(numeric::reduce(x.begin(), x.end())); });
  if constexpr (input_array<Container>) {
    race.add("the range call", [&] { DoNotOptimize(upsweep::reduce(x)); });
  }
  race.add("std", [&] { DoNotOptimize(std::reduce(x.begin(), x.end())); });
  race.run();
}

template <class T>
void scan_list(contest& race, std::size_t n) {
  const auto x = small_values<std::list<T>>(n);
  std::list<T> y(n);
  race.add("upsweep::numeric", [&] { numeric::inclusive_scan(x.begin(), x.end(), y.begin()); });
  race.add("std", [&] { std::inclusive_scan(x.begin(), x.end(), y.begin()); });
  race.run();
}

/// A vector keeps its capacity between calls, which is the standard's best case.
template <class In, class Out>
void scan_to_inserter(contest& race, std::size_t n) {
  const auto x = small_values<In>(n);
  Out y;
  race.add("upsweep::numeric", [&] {
    y.clear();
    numeric::inclusive_scan(x.begin(), x.end(), std::back_inserter(y));
  });
  race.add("std", [&] {
    y.clear();
    std::inclusive_scan(x.begin(), x.end(), std::back_inserter(y));
  });
  race.run();
}

/// With no policy, the caller's transform stays on one thread.
template <class T>
void scan_squares(contest& race, std::size_t n) {
  const auto x = small_values<std::vector<T>>(n);
  std::vector<T> y(n);
  const auto square = [](T value) { return value * value; };
  race.add("upsweep::numeric", [&] {
    numeric::transform_inclusive_scan(x.begin(), x.end(), y.begin(), std::plus<>(), square);
  });
  race.add("the range call", [&] { upsweep::inclusive_scan(transformed(x, square), y); });
  race.add("the range call, one thread",
           [&] { upsweep::inclusive_scan(threads(1), transformed(x, square), y); });
  race.add("std", [&] {
    std::transform_inclusive_scan(x.begin(), x.end(), y.begin(), std::plus<>(), square);
  });
  race.run();
}

template <class T>
void add_type(const std::string& type) {
  using std::vector;
  const std::pair<const char*, void (*)(contest&, std::size_t)> works[] = {
      {"scan vector", scan_vector<T>},
      {"scan squares", scan_squares<T>},
      {"reduce vector", reduce_any<vector<T>>},
      {"inner product", multiply_vectors<T>},
      {"scan list", scan_list<T>},
      {"reduce list", reduce_any<std::list<T>>},
      {"append vector to vector", scan_to_inserter<vector<T>, vector<T>>},
      {"append vector to deque", scan_to_inserter<vector<T>, std::deque<T>>},
      {"append list to vector", scan_to_inserter<std::list<T>, vector<T>>},
      {"append vector to list", scan_to_inserter<vector<T>, std::list<T>>}};
  for (const auto& [name, stage] : works) {
    for (const std::size_t n : {8, 32, 100, 500, 1 << 14, 1 << 22}) {
      add_contest(std::string(name) + ", " + std::to_string(n) + " " + type,
                  [n, run = stage](contest& race) { run(race, n); });
    }
  }
}

const bool numeric_added = [] {
  add_type<std::int64_t>("int64");
  add_type<float>("float");
  add_type<double>("double");
  return true;
}();

}  // namespace
}  // namespace upsweep::bench
