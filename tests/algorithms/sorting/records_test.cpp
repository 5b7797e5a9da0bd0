// Sorts by a projection, and the permutation alone, beside std::stable_sort.
#include <upsweep/algorithms/radix_sort.hpp>

#include <atomic>
#include <cmath>
#include <deque>
#include <memory>
#include <numeric>

#include "support/support.hpp"

namespace upsweep::test {
namespace {

using numbers = std::vector<int>;

enum class level : std::int8_t { low = -3, middle = 0, high = 100 };

struct record {
  int id;
  std::uint32_t cell;
  float depth;
  level rank;
  char rest[19];
};

/// Keys repeat, so that stability shows.
std::vector<record> random_records(std::size_t n) {
  random_bits random(n);
  constexpr float depths[] = {-1, -0.0F, 0, 2.5F, INFINITY, NAN};
  constexpr level levels[] = {level::low, level::middle, level::high};
  std::vector<record> all(n);
  for (std::size_t i = 0; i < n; ++i) {
    const auto cell = static_cast<std::uint32_t>(random.below(n / 2 + 1) * 0x9e3779b9);
    all[i] = {static_cast<int>(i), cell, depths[random.below(6)], levels[random.below(3)], {}};
  }
  return all;
}

/// `keys` are exact as doubles.
numbers sorted_ids(const std::vector<double>& keys, sort_order order) {
  numbers ids(keys.size());
  std::iota(ids.begin(), ids.end(), 0);
  std::stable_sort(ids.begin(), ids.end(), [&](int i, int j) {
    if (order == descending) std::swap(i, j);
    return std::isnan(keys[j]) ? !std::isnan(keys[i]) : keys[i] < keys[j];
  });
  return ids;
}

template <class Projection>
void expect_sorted_by(const std::vector<record>& given, Projection key_of) {
  std::vector<double> keys(given.size());
  for (const record& one : given) keys[one.id] = static_cast<double>(std::invoke(key_of, one));
  for (const sort_order order : {ascending, descending}) {
    const numbers expected = sorted_ids(keys, order);
    numbers ids(given.size());
    radix_argsort(given, ids, key_of, order);
    EXPECT_TRUE(same_bits(ids, expected));
    auto sorted = given;
    radix_sort(sorted, key_of, order);
    EXPECT_TRUE(std::equal(sorted.begin(), sorted.end(), expected.begin(), [&](auto& one, int id) {
      return same_bytes(&one, &given[id], sizeof one);
    }));
  }
}

TEST(Records, SortAsStableSortDoes) {
  for (const std::size_t n : {0, 1, 2, 3, 33, 177, 3000, 70001}) {
    SCOPED_TRACE(n);
    const auto given = random_records(n);
    expect_sorted_by(given, &record::cell);
    expect_sorted_by(given, &record::depth);
    expect_sorted_by(given, &record::rank);
    expect_sorted_by(given, [](const record& one) { return one.id % 3 == 0; });
    expect_sorted_by(given, [](const record& one) { return -std::int64_t{one.id}; });
  }
}

TEST(Records, MayBeOfAnyMovableTypeInAnyContainer) {
  const auto given = random_records(500);
  std::vector<double> keys;
  std::deque<std::unique_ptr<record>> boxes;
  std::vector<std::pair<std::uint32_t, int>> pairs;
  for (const record& one : given) {
    keys.push_back(one.cell);
    boxes.push_back(std::make_unique<record>(one));
    pairs.emplace_back(one.cell, one.id);
  }
  const numbers expected = sorted_ids(keys, descending);
  radix_sort(boxes, &record::cell, descending);
  radix_sort(reversed(pairs), &std::pair<std::uint32_t, int>::first);
  for (std::size_t i = 0; i < given.size(); ++i) {
    ASSERT_EQ(boxes[i]->id, expected[i]);
    ASSERT_EQ(pairs[i].second, expected[i]);
  }
}

TEST(Records, KeysAloneOrWithValuesMayDescendOrBeEnums) {
  std::vector ranks{level::middle, level::high, level::low, level::high};
  numbers ids{0, 1, 2, 3};
  radix_sort(ranks, ids, descending);
  EXPECT_EQ(ids, (numbers{1, 3, 0, 2}));
  radix_sort(reversed(ranks), descending);
  EXPECT_EQ(ranks, (std::vector{level::low, level::middle, level::high, level::high}));

  std::vector<bool> flags{true, false, true, false};
  radix_argsort(flags, ids);
  EXPECT_EQ(ids, (numbers{1, 3, 0, 2}));
  radix_sort(flags, descending);
  EXPECT_EQ(flags, (std::vector<bool>{true, true, false, false}));
}

TEST(Records, TheProjectionRunsOnceForEachBeforeAnythingMoves) {
  const auto given = random_records(70001);
  auto sorted = given;
  std::atomic<std::size_t> calls = 0;
  int bad = 70000;
  const auto key_of = [&](const record& one) {
    if (one.id == bad) throw std::domain_error("mine");
    return ++calls, one.cell;
  };
  EXPECT_THROW(radix_sort(sorted, key_of), std::domain_error);
  EXPECT_TRUE(same_bytes(sorted.data(), given.data(), given.size() * sizeof(record)));
  bad = -1;
  calls = 0;
  radix_sort(sorted, key_of);
  EXPECT_EQ(calls, given.size());
}

TEST(Records, IndicesThatCannotHoldThePermutationAreRefused) {
  std::vector<std::uint8_t> ids(257, 7);
  EXPECT_THROW(radix_argsort(numbers(256), ids), std::invalid_argument);
  EXPECT_THROW(radix_argsort(numbers(257), ids), std::invalid_argument);
  EXPECT_EQ(ids, std::vector<std::uint8_t>(257, 7));
  ids.pop_back();
  radix_argsort(numbers(256), ids);
  EXPECT_EQ(ids.back(), 255);
}

}  // namespace
}  // namespace upsweep::test
