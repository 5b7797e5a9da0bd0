#include <upsweep/algorithms/radix_sort.hpp>

#include <gtest/gtest.h>

#include <cmath>
#include <deque>
#include <memory>
#include <span>

#include "support/support.hpp"

namespace upsweep::test {
namespace {

/// Compares the keys' bits and the values' order with std::stable_sort.
template <class K>
void expect_stably_sorted(const std::vector<K>& keys, int team) {
  std::vector<std::uint32_t> origins(keys.size());
  std::iota(origins.begin(), origins.end(), 0U);
  std::vector<std::uint32_t> narrow = origins;
  std::vector<std::uint64_t> wide(origins.begin(), origins.end());
  const std::function<bool(std::uint32_t, std::uint32_t)> before = [&](auto i, auto j) {
    if (std::is_integral_v<K>) return keys[i] < keys[j];
    return std::isnan(keys[j]) ? !std::isnan(keys[i]) : keys[i] < keys[j];
  };
  std::stable_sort(origins.begin(), origins.end(), before);
  std::vector<K> expected(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) expected[i] = keys[origins[i]];

  std::vector<K> alone = keys, with_narrow = keys, with_wide = keys;
  radix_sort(threads(team), alone);
  radix_sort(threads(team), with_narrow, narrow);
  radix_sort(threads(team), with_wide, wide);
  for (const auto* sorted : {&alone, &with_narrow, &with_wide}) {
    EXPECT_TRUE(same_bits(*sorted, expected));
  }
  EXPECT_TRUE(same_bits(narrow, origins));
  EXPECT_TRUE(std::equal(wide.begin(), wide.end(), origins.begin()));
}

TEST(RadixSort, EveryIntegerWidthAndSign) {
  for (const std::size_t n : {0, 1, 2, 24, 25, 300, 12288, 12289, 49152, 49153, 140000}) {
    expect_stably_sorted(random_values<std::uint32_t>(n, n), 3);
    expect_stably_sorted(random_values<std::int64_t>(n, n), 1);
    expect_stably_sorted(random_values<std::int16_t>(n, n), 2);
    expect_stably_sorted(random_values<std::int8_t>(n, n), 8);
  }
}

TEST(RadixSort, UnevenKeys) {
  using shape = std::uint64_t (*)(std::uint64_t i, std::uint64_t noise);
  const shape shapes[] = {
      [](std::uint64_t, std::uint64_t) -> std::uint64_t { return 42; },
      [](std::uint64_t i, std::uint64_t) { return ~i; },
      [](std::uint64_t, std::uint64_t noise) { return noise >> noise % 64; },
      [](std::uint64_t, std::uint64_t noise) { return noise & 0x8000010000400003; },
      [](std::uint64_t, std::uint64_t noise) { return noise & 0xff000000000000; },
      [](std::uint64_t, std::uint64_t noise) { return noise << 63; },
      // One key that no sample finds, above the others or below them.
      [](std::uint64_t i, std::uint64_t noise) { return i == 7 ? ~i : noise % 100000; },
      [](std::uint64_t i, std::uint64_t noise) { return i == 7 ? i : noise % 4 << 50; },
      [](std::uint64_t i, std::uint64_t) -> std::uint64_t { return i == 7 ? 1 : 0; }};
  for (const shape key : shapes) {
    for (const std::size_t n : {5000, 200000}) {
      auto keys = random_values<std::uint64_t>(n, 1);
      for (std::size_t i = 0; i < n; ++i) keys[i] = key(i, keys[i]);
      expect_stably_sorted(keys, 4);
    }
  }
}

template <class F>
void expect_floats_sorted() {
  using limits = std::numeric_limits<F>;
  const F specials[] = {0, limits::denorm_min(), limits::max(), limits::infinity(), NAN};
  for (const std::size_t n : {20, 3000, 150000}) {
    auto keys = random_values<F>(n, n);
    for (std::size_t i = 0; i < n; i += 2) keys[i] = std::copysign(specials[i / 2 % 5], keys[i]);
    expect_stably_sorted(keys, 3);
  }
}

TEST(RadixSort, FloatsHaveEqualZerosAndNaNsLast) {
  expect_floats_sorted<float>();
  expect_floats_sorted<double>();
}

TEST(RadixSort, AnyContainerAndAnyMovableValue) {
  std::deque<int> keys{3, -1, 3, 0};
  std::vector<std::unique_ptr<char>> values;
  for (const char letter : {'a', 'b', 'c', 'd'}) values.push_back(std::make_unique<char>(letter));
  radix_sort(keys, values);
  EXPECT_EQ(keys, (std::deque<int>{-1, 0, 3, 3}));
  EXPECT_EQ((std::string{*values[0], *values[1], *values[2], *values[3]}), "bdac");
}

TEST(RadixSort, WrongValuesAreRefusedBeforeAnythingMoves) {
  std::vector<int> keys{3, 2, 1}, values(2);
  EXPECT_THROW(radix_sort(keys, values), std::invalid_argument);
  EXPECT_THROW(radix_sort(keys, keys), std::invalid_argument);
  EXPECT_THROW(radix_sort(std::span(keys).first(2), std::span(keys).last(2)),
               std::invalid_argument);
  EXPECT_EQ(keys, (std::vector<int>{3, 2, 1}));
}

template <class Keys, class Values>
concept sortable_with = requires(Keys keys, Values values) {
  radix_sort(keys, values);
};

TEST(RadixSort, DescendingKeysKeepTheirValues) {
  std::vector keys{1, 3, 2, 3}, values{10, 30, 20, 31};
  EXPECT_FALSE((sortable_with<decltype(reversed(keys)), decltype(values)>));
  EXPECT_FALSE((sortable_with<decltype(keys), decltype(reversed(values))>));
  radix_sort(reversed(keys), reversed(values));
  EXPECT_EQ(keys, (std::vector{3, 3, 2, 1}));
  EXPECT_EQ(values, (std::vector{30, 31, 20, 10}));
}

TEST(SlowRadixSort, TwentyMillionKeys) {
  expect_stably_sorted(random_values<std::uint32_t>(20000000, 1), 2);
}

}  // namespace
}  // namespace upsweep::test
