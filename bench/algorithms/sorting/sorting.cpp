#include <hwy/contrib/sort/vqsort.h>
#include <tbb/parallel_sort.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <execution>
#include <functional>
#include <random>
#include <span>
#include <string>
#include <vector>

#include <upsweep/algorithms/compaction.hpp>
#include <upsweep/algorithms/radix_sort.hpp>

#include "algorithms/sorting/batches.hpp"
#include "scan/peers.hpp"
#include "support/contest.hpp"

namespace upsweep::bench {
namespace {

enum class shape { uniform, normal, log_normal, few, sorted, reversed, zeros, nans };
constexpr std::array shape_names{"uniform", "normal",   "log-normal", "16 distinct",
                                 "sorted",  "reversed", "half zeros", "half NaNs"};

template <class T>
std::vector<T> random_keys(std::size_t n, shape kind = shape::uniform) {
  constexpr bool is_float = std::is_floating_point_v<T>;
  constexpr double scale = is_float ? 1 : 1e6;
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  const auto number = [](double x) {
    return is_float ? static_cast<T>(x) : static_cast<T>(std::llround(x * scale));
  };
  const auto draw = [&](std::size_t i) -> T {
    switch (kind) {
      case shape::normal:
        return number(normal(random));
      case shape::log_normal:
        return number(std::exp(normal(random)));
      case shape::few:
        return number(static_cast<double>(random() % 16) - 7.5);
      case shape::sorted:
        return static_cast<T>(i);
      case shape::reversed:
        return static_cast<T>(n - i);
      case shape::zeros:
        return number(normal(random) * static_cast<double>(random() % 2));
      case shape::nans:
        return number(random() % 2 == 0 ? NAN : normal(random));
      default:
        return is_float ? number(std::generate_canonical<double, 53>(random)) : T(random());
    }
  };
  std::vector<T> keys(n);
  for (std::size_t i = 0; i < n; ++i) keys[i] = draw(i);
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
void sort_keys(contest& race, std::size_t n, shape kind, bool descending) {
  const auto fresh = random_keys<T>(std::max(n, batch_keys), kind);
  auto all = fresh;
  const auto add = [&](const char* name, const std::function<void(std::span<T>)>& sort) {
    enter_sort(
        race, name, n, [&] { all = fresh; },
        [&, sort](std::size_t first) { sort(std::span(all).subspan(first, n)); });
  };
  const auto ours = [=](threads limit) {
    return [=](std::span<T> keys) {
      descending ? radix_sort(limit, reversed(keys)) : radix_sort(limit, keys);
    };
  };
  add("upsweep", ours(threads()));
  if (n >= batch_keys) add("upsweep, one thread", ours(threads(1)));
  const hwy::Sorter vqsort;
  if constexpr (sizeof(T) > 1) {
    add("vqsort, one thread", [&](std::span<T> keys) {
      // Highway 1.0.3 cannot take NaNs.
      const auto end = kind != shape::nans ? keys.end()
                                           : std::partition(keys.begin(), keys.end(),
                                                            [](T x) { return !std::isnan(x); });
      const auto count = static_cast<std::size_t>(end - keys.begin());
      descending ? vqsort(keys.data(), count, hwy::SortDescending())
                 : vqsort(keys.data(), count, hwy::SortAscending());
    });
  }
  if (n <= 64 || sizeof(T) == 1) {
    add("std::sort", [](std::span<T> keys) { std::sort(keys.begin(), keys.end()); });
  }
  if constexpr (std::is_same_v<T, std::uint32_t>) {
    if (n > 16 * batch_keys) add("tbb::parallel_sort", [](auto keys) { tbb::parallel_sort(keys); });
  }
  race.run();
}

/// The peers are given their keys and values already in pairs.
template <class T, std::size_t Bytes>
void sort_pairs(contest& race, std::size_t n, shape kind) {
  struct pair {
    T key;
    std::array<char, Bytes> value;
    bool operator<(const pair& other) const { return key < other.key; }
  };
  const auto fresh = random_keys<T>(std::max(n, batch_keys), kind);
  auto keys = fresh;
  std::vector<std::array<char, Bytes>> values(keys.size());
  std::vector<pair> pairs(keys.size());
  const auto reset = [&] {
    keys = fresh;
    for (std::size_t i = 0; i < keys.size(); ++i) pairs[i].key = fresh[i];
  };
  const auto ours = [&](threads limit) {
    return [&, limit](std::size_t i) {
      radix_sort(limit, std::span(&keys[i], n), std::span(&values[i], n));
    };
  };
  enter_sort(race, "upsweep", n, reset, ours(threads()));
  if (n >= batch_keys) enter_sort(race, "upsweep, one thread", n, reset, ours(threads(1)));
  enter_sort(race, "std::stable_sort", n, reset,
             [&](std::size_t i) { std::stable_sort(&pairs[i], &pairs[i] + n); });
  enter_sort(race, "std::sort", n, reset,
             [&](std::size_t i) { std::sort(&pairs[i], &pairs[i] + n); });
  race.run();
}

constexpr std::size_t mega = std::size_t{1} << 20;

std::string work(std::size_t n, const std::string& type, shape kind) {
  const std::string length = n < mega ? std::to_string(n) : std::to_string(n / mega) + "M";
  return "sort " + length + " " + type + ", " + shape_names.at(static_cast<std::size_t>(kind));
}

template <class T>
void add_keys(const char* type, std::size_t n, shape kind, bool descending = false) {
  add_contest(work(n, type, kind) + (descending ? ", descending" : ""),
              [=](contest& race) { sort_keys<T>(race, n, kind, descending); });
}

template <class T, std::size_t Bytes>
void add_pairs(const char* type, shape kind) {
  for (const std::size_t n : {std::size_t{4}, std::size_t{16}, std::size_t{256}, mega}) {
    add_contest(work(n, type, kind) + ", " + std::to_string(Bytes) + "-byte values",
                [=](contest& race) { sort_pairs<T, Bytes>(race, n, kind); });
  }
}

const bool sorting_added = [] {
  add_contest("copy_if, a random half of int32", copy_half);
  for (const std::size_t n : {2, 16, 64, 256, 4096, 1 << 16, 1 << 20, 1 << 24}) {
    if (n <= mega) add_keys<std::uint8_t>("uint8", n, shape::uniform);
    if (n <= mega) add_keys<std::int16_t>("int16", n, shape::uniform);
    add_keys<std::uint32_t>("uint32", n, shape::uniform);
    add_keys<std::int64_t>("int64", n, shape::uniform);
    add_keys<float>("float", n, shape::normal);
    add_keys<double>("double", n, shape::normal);
  }
  for (const shape kind :
       {shape::log_normal, shape::few, shape::sorted, shape::reversed, shape::zeros}) {
    add_keys<std::int64_t>("int64", mega, kind);
    add_keys<float>("float", mega, kind);
  }
  add_keys<float>("float", mega, shape::nans);
  add_keys<float>("float", mega, shape::normal, true);
  add_pairs<std::uint32_t, 4>("uint32", shape::uniform);
  add_pairs<double, 8>("double", shape::normal);
  for (const shape kind : {shape::normal, shape::few, shape::reversed}) {
    add_pairs<float, 32>("float", kind);
  }
  return true;
}();

}  // namespace
}  // namespace upsweep::bench
