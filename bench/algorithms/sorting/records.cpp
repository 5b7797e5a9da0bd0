// Sorts of records by a member, and the permutation alone.
#include <algorithm>
#include <array>
#include <cstdint>
#include <execution>
#include <numeric>
#include <random>
#include <span>
#include <string>
#include <vector>

#include <upsweep/algorithms/radix_sort.hpp>

#include "algorithms/sorting/batches.hpp"

namespace upsweep::bench {
namespace {

template <class Key, class Rest>
struct record {
  Key key;
  Rest rest;
};

/// Keys are uniform below `bound`.
template <class Record>
std::vector<Record> random_records(std::size_t n, std::uint64_t bound) {
  std::mt19937_64 random(1);
  std::vector<Record> all(std::max(n, batch_keys));
  for (Record& one : all) one.key = static_cast<decltype(one.key)>(random() % bound);
  return all;
}

template <class Record>
void sort_records(contest& race, std::size_t n, std::uint64_t bound) {
  const auto fresh = random_records<Record>(n, bound);
  auto all = fresh;
  const auto add = [&](const char* name, auto sort) {
    enter_sort(
        race, name, n, [&] { all = fresh; }, [&, sort](auto i) { sort(std::span(&all[i], n)); });
  };
  const auto less = [](const Record& a, const Record& b) { return a.key < b.key; };
  add("upsweep", [](auto x) { radix_sort(x, &Record::key); });
  add("std::stable_sort", [&](auto x) { std::stable_sort(x.begin(), x.end(), less); });
  if (n >= batch_keys) {
    add("upsweep, one thread", [](auto x) { radix_sort(threads(1), x, &Record::key); });
    if constexpr (sizeof(Record) == 32) {
      add("std::stable_sort, par",
          [&](auto x) { std::stable_sort(std::execution::par, x.begin(), x.end(), less); });
    }
  }
  race.run();
}

using particle = record<std::uint32_t, std::array<float, 7>>;

void find_permutation(contest& race, std::size_t n) {
  const auto all = random_records<particle>(n, 1ULL << 32);
  std::vector<std::uint32_t> order(n);
  race.add("upsweep", [&] { radix_argsort(all, order, &particle::key); });
  race.add("std::stable_sort of indices", [&] {
    std::iota(order.begin(), order.end(), 0U);
    std::stable_sort(order.begin(), order.end(),
                     [&](auto i, auto j) { return all[i].key < all[j].key; });
  });
  race.run();
}

template <class Record>
void add_records(const std::string& what, std::size_t n, std::uint64_t bound = 1ULL << 32) {
  add_contest("records: " + std::to_string(n) + " of " + what,
              [=](contest& race) { sort_records<Record>(race, n, bound); });
}

const bool records_added = [] {
  constexpr std::size_t many = 2000000;
  for (const std::size_t n : {4, 16, 256, 4096, 1 << 16, 500000, 2000000, 8000000}) {
    add_records<particle>("32 bytes", n);
  }
  add_records<particle>("32 bytes, 32768 keys", many, 32768);
  add_records<particle>("32 bytes, 16 keys", many, 16);
  add_records<record<std::uint32_t, float>>("8 bytes", many);
  add_records<record<double, double>>("16 bytes, by double", many);
  add_records<record<float, std::array<float, 31>>>("128 bytes, by float", many / 4);
  add_records<record<std::uint32_t, std::string>>("40 bytes with a string", many);
  add_contest("records: the permutation of 2000000",
              [](contest& race) { find_permutation(race, many); });
  return true;
}();

}  // namespace
}  // namespace upsweep::bench
