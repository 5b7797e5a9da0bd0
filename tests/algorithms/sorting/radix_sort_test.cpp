#include <upsweep/algorithms/radix_sort.hpp>

#include <gtest/gtest.h>

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cmath>
#include <deque>
#include <memory>
#include <numeric>
#include <span>

#include "support/caller.hpp"
#include "support/support.hpp"

namespace upsweep::test {
namespace {

using indices = std::vector<std::uint32_t>;

indices stable_order(std::size_t n, const std::function<bool(std::size_t, std::size_t)>& before) {
  indices origins(n);
  std::iota(origins.begin(), origins.end(), 0U);
  std::stable_sort(origins.begin(), origins.end(), before);
  return origins;
}

template <class K>
indices stable_order(const std::vector<K>& keys, bool descending) {
  return stable_order(keys.size(), [&](std::size_t i, std::size_t j) {
    if (descending) std::swap(i, j);
    if (std::is_integral_v<K>) return keys[i] < keys[j];
    return std::isnan(keys[j]) ? !std::isnan(keys[i]) : keys[i] < keys[j];
  });
}

/// Unlike same_bits(), this tells NaNs apart.
template <class T>
bool holds_in_order(std::span<T> sorted, const std::vector<T>& before, const indices& origins) {
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    if (!same_bytes(&sorted[i], &before[origins[i]], sizeof(T))) return false;
  }
  return true;
}

template <class K>
void expect_sorted_alone(const std::vector<K>& keys, const indices& origins, int team,
                         bool descending) {
  std::vector<K> sorted = keys;
  descending ? radix_sort(threads(team), reversed(sorted)) : radix_sort(threads(team), sorted);
  EXPECT_TRUE(holds_in_order<K>(sorted, keys, origins));
}

template <std::size_t Words, class K>
void expect_sorted_with_values(const std::vector<K>& keys, const indices& origins, int team,
                               bool descending) {
  using value = std::array<std::uint32_t, Words>;
  std::vector<value> values(keys.size());
  for (std::uint32_t i = 0; i < values.size(); ++i) values[i].fill(i);
  std::vector<K> sorted = keys;
  std::vector<value> moved = values;
  descending ? radix_sort(threads(team), reversed(sorted), reversed(moved))
             : radix_sort(threads(team), sorted, moved);
  EXPECT_TRUE(holds_in_order<K>(sorted, keys, origins)) << Words;
  EXPECT_TRUE(holds_in_order<value>(moved, values, origins)) << Words;
}

/// Compares the keys' bits and the values' order with std::stable_sort, in both directions.
template <class K>
void expect_stably_sorted(const std::vector<K>& keys, int team) {
  for (const bool descending : {false, true}) {
    SCOPED_TRACE(testing::Message() << keys.size() << " keys of " << sizeof(K) << " bytes, "
                                    << (descending ? "descending" : "ascending"));
    const indices origins = stable_order(keys, descending);
    const auto with_wide_values = [&] {
      expect_sorted_with_values<9>(keys, origins, team, descending);
    };
    const bool is_short = keys.size() < 1000;  // long sorts with values use no vector kernel
    for_each_isa([&] {
      expect_sorted_alone(keys, origins, team, descending);
      if (is_short) with_wide_values();
    });
    if (!is_short) with_wide_values();
    expect_sorted_with_values<1>(keys, origins, team, descending);
    if (!descending) expect_sorted_with_values<2>(keys, origins, team, descending);
  }
}

TEST(RadixSort, EveryIntegerWidthAndSign) {
  for (const std::size_t n : {0, 1, 300, 511, 512, 1025, 12288, 12289, 49152, 49153, 140000}) {
    expect_stably_sorted(random_values<std::uint32_t>(n, n), 3);
    expect_stably_sorted(random_values<std::int64_t>(n, n), 1);
    expect_stably_sorted(random_values<std::int16_t>(n, n), 2);
    expect_stably_sorted(random_values<std::int8_t>(n, n), 8);
  }
}

template <class K>
void expect_short_sorted(std::size_t n) {
  auto keys = random_values<K>(n, n);
  for (std::size_t i = 2; i < n; i += 3) keys[i] = keys[i * 7 % n];
  if (n > 4) keys[1] = keys[n - 2] = std::numeric_limits<K>::max();
  if (n > 4) keys[0] = keys[n - 1] = std::numeric_limits<K>::lowest();
  expect_stably_sorted(keys, 1);
}

TEST(RadixSort, EveryShortLength) {
  for (std::size_t n = 2; n < 183; ++n) {
    expect_short_sorted<std::int8_t>(n);
    expect_short_sorted<std::int16_t>(n);
    expect_short_sorted<std::uint32_t>(n);
    expect_short_sorted<std::int64_t>(n);
    expect_short_sorted<double>(n);
  }
}

TEST(RadixSort, OneKeyOutOfOrderOrEqualToTheNext) {
  for (const std::size_t n : {3, 17, 18, 50}) {
    for (std::size_t at = 0; at < n; ++at) {
      for (const float step : {0.0F, 1.0F, 1.5F}) {
        std::vector<float> keys(n);
        std::iota(keys.begin(), keys.end(), -9.0F);
        keys[at] += step;
        expect_stably_sorted(keys, 1);
      }
    }
  }
}

TEST(RadixSort, ThreadsShareTheCountsOfNarrowKeys) {
  auto keys = random_values<std::uint8_t>(800001, 1);
  for (std::size_t i = 0; i < keys.size(); i += 2) keys[i] = 5;
  expect_sorted_alone(keys, stable_order(keys, true), 3, true);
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
      [](std::uint64_t i, std::uint64_t noise) { return i % 3 == 0 ? noise : ~std::uint64_t{0}; },
      // One key that no sample finds, above the others or below them.
      [](std::uint64_t i, std::uint64_t noise) { return i == 7 ? ~i : noise % 100000; },
      [](std::uint64_t i, std::uint64_t noise) { return i == 7 ? i : noise % 4 << 50; },
      [](std::uint64_t i, std::uint64_t) -> std::uint64_t { return i == 7 ? 1 : 0; }};
  for (const shape key : shapes) {
    for (const std::size_t n : {5000, 140000}) {
      auto keys = random_values<std::uint64_t>(n, 1);
      for (std::size_t i = 0; i < n; ++i) keys[i] = key(i, keys[i]);
      expect_stably_sorted(keys, 4);
    }
  }
}

/// Every `gap`-th key is one of `specials`, with either sign. Each NaN has its own payload.
template <class F>
std::vector<F> floats_with(const std::vector<F>& specials, std::size_t gap, std::size_t n) {
  using bits = detail::unsigned_of<sizeof(F)>;
  auto keys = random_values<F>(n, n);
  for (std::size_t i = 0; i < n; i += gap) {
    keys[i] = std::copysign(specials[i / gap % specials.size()], keys[i]);
    if (!std::isnan(keys[i])) continue;
    const F infinity = std::copysign(std::numeric_limits<F>::infinity(), keys[i]);
    keys[i] = std::bit_cast<F>(static_cast<bits>(std::bit_cast<bits>(infinity) + n - i));
  }
  return keys;
}

template <class F>
void expect_floats_sorted() {
  using limits = std::numeric_limits<F>;
  const std::vector<F> all{0, limits::denorm_min(), limits::max(), limits::infinity(), NAN};
  for (const std::size_t n : {20, 203, 3001}) {
    for (const auto& specials : {all, {0}, {NAN}, {limits::infinity(), limits::denorm_min()}}) {
      for (const std::size_t gap : {std::size_t{1}, std::size_t{2}, n - 1}) {
        expect_stably_sorted(floats_with(specials, gap, n), 1);
      }
    }
  }
  expect_stably_sorted(floats_with(all, 2, 120000), 3);
}

TEST(RadixSort, FloatsHaveEqualZerosAndNaNsLast) {
  expect_floats_sorted<float>();
  expect_floats_sorted<double>();
}

TEST(RadixSort, ThreadsAddUpTheirCountsOfNaNs) {
  std::vector<float> keys(5000000, 1);
  keys[0] = keys.back() = -NAN;
  keys[1] = -0.0F;
  radix_sort(threads(2), keys);
  EXPECT_TRUE(keys[0] == 0 && keys.end()[-3] == 1 && std::isnan(keys.end()[-2]));
}

TEST(RadixSort, TheFloatingPointModeDoesNotMatter) {
  for (const std::size_t n : {50, 3000, 70000}) {
    const auto keys = floats_with<float>({0, 1e-40F, 2e-40F, NAN, INFINITY}, 2, n);
    const indices origins = stable_order(keys, false);
    for (const float_mode mode : unusual_modes) {
      in_mode(mode, [&] {
        expect_sorted_alone(keys, origins, 2, false);
        EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
      });
    }
  }
}

// Some releases of vqsort overrun the keys on some processors, where no sanitizer sees it.
template <class K>
void expect_no_overrun() {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  void* const memory = mmap(nullptr, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(memory, MAP_FAILED);
  const std::span room(static_cast<K*>(memory) + page / sizeof(K), page / sizeof(K));
  ASSERT_EQ(mprotect(room.data(), page, PROT_READ | PROT_WRITE), 0);
  random_bits random(1);
  for (std::size_t n = 2; n <= 512; ++n) {
    for (const std::span<K> keys : {room.first(n), room.last(n)}) {
      for (const std::uint64_t rarity : {1, 2, 100}) {
        for (K& key : keys) key = random() % rarity == 0 ? K(rarity == 1 ? random() % 999 : 1) : 0;
        radix_sort(keys);
        ASSERT_TRUE(std::is_sorted(keys.begin(), keys.end()));
      }
    }
  }
  munmap(memory, 3 * page);
}

TEST(RadixSort, NothingBesideTheKeysIsTouched) {
  expect_no_overrun<std::int16_t>();
  expect_no_overrun<float>();
  expect_no_overrun<std::int64_t>();
}

TEST(RadixSort, AnyContainerAndAnyMovableValue) {
  std::deque<int> keys{3, -1, 3, 0};
  std::vector<std::unique_ptr<char>> values;
  for (const char letter : {'a', 'b', 'c', 'd'}) values.push_back(std::make_unique<char>(letter));
  radix_sort(keys, values);
  EXPECT_EQ(keys, (std::deque<int>{-1, 0, 3, 3}));
  EXPECT_EQ((std::string{*values[0], *values[1], *values[2], *values[3]}), "bdac");
  radix_sort(reversed(keys), reversed(values));
  EXPECT_EQ(keys, (std::deque<int>{3, 3, 0, -1}));
  EXPECT_EQ((std::string{*values[0], *values[1], *values[2], *values[3]}), "acdb");
  std::string letters = "wxyz";
  radix_sort(keys, letters);
  EXPECT_EQ(letters, "zywx");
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
  const auto keys = random_values<std::uint32_t>(20000000, 1);
  const indices origins = stable_order(keys, false);
  expect_sorted_alone(keys, origins, 2, false);
  expect_sorted_with_values<1>(keys, origins, 2, false);
}

}  // namespace
}  // namespace upsweep::test
