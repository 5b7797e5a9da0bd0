// Calls that run out of memory change nothing, and none needs a large stack.
#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>
#include <new>
#include <numeric>

#include <upsweep/algorithms/compaction.hpp>
#include <upsweep/algorithms/filter.hpp>
#include <upsweep/algorithms/radix_sort.hpp>
#include <upsweep/algorithms/recurrence.hpp>
#include <upsweep/algorithms/spmv.hpp>
#include <upsweep/scan/segmented.hpp>
#include <upsweep/trees.hpp>

#include "support/caller.hpp"
#include "support/support.hpp"

namespace {

// The allocation that takes this to zero fails.
std::atomic<long> until_failure = 0;

void* allocate_or_fail(std::size_t bytes, std::size_t alignment) {
  void* memory = nullptr;
  if (--until_failure == 0 || posix_memalign(&memory, alignment, bytes) != 0)
    throw std::bad_alloc();
  return memory;
}

}  // namespace

// A sanitizer brings these functions itself, and would see their memory freed by others.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define UPSWEEP_SANITIZED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define UPSWEEP_SANITIZED
#endif
#endif

#ifndef UPSWEEP_SANITIZED
// NOLINTBEGIN(misc-new-delete-overloads): the standard ones call free()
void* operator new(std::size_t bytes) { return allocate_or_fail(bytes, alignof(std::max_align_t)); }
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return allocate_or_fail(bytes, std::max(static_cast<std::size_t>(alignment), sizeof(void*)));
}
// NOLINTEND(misc-new-delete-overloads)
#endif

namespace upsweep::test {
namespace {

class Resources : public testing::Test {
  void SetUp() override {
#ifdef UPSWEEP_SANITIZED
    static_cast<void>(allocate_or_fail);
    GTEST_SKIP() << "a sanitizer has its own allocator, and much larger stack frames";
#endif
  }
};

/// Fails the first allocation of `call`, then the second, and so on until it succeeds.
void expect_all_or_nothing(detail::function_ref<void()> call,
                           detail::function_ref<bool()> unchanged) {
  for (long fatal = 1;; ++fatal) {
    until_failure = fatal;
    try {
      call();
      until_failure = 0;
      EXPECT_GT(fatal, 1);
      return;
    } catch (const std::bad_alloc&) {
      ASSERT_TRUE(unchanged()) << "after allocation " << fatal;
    }
  }
}

/// Most share their high bits, so that the sort splits again and again.
std::vector<std::uint64_t> skewed_keys() {
  auto keys = random_values<std::uint64_t>(300000, 1);
  for (std::size_t i = 0; i < keys.size(); ++i) keys[i] >>= std::min<std::size_t>(i / 50, 52);
  return keys;
}

/// Sorts by `call(team, keys, values)`, which must allocate.
template <class K, class Sort>
void expect_sort_all_or_nothing(const std::vector<K>& before, Sort call) {
  for (const int team : {1, 3}) {
    auto keys = before;
    const auto fresh = random_values<std::uint16_t>(keys.size(), 2);
    auto values = fresh;
    expect_all_or_nothing([&] { call(threads(team), keys, values); },
                          [&] { return same_bits(keys, before) && values == fresh; });
    EXPECT_TRUE(std::is_sorted(keys.begin(), keys.end()));
  }
}

TEST_F(Resources, ASortWithoutMemoryLosesNoKey) {
  const auto alone = [](threads team, auto& keys, auto&) { radix_sort(team, keys); };
  expect_sort_all_or_nothing(skewed_keys(), [](auto&&... all) { radix_sort(all...); });
  expect_sort_all_or_nothing(random_values<std::uint64_t>(100000, 1), alone);
  expect_sort_all_or_nothing(random_values<std::uint8_t>(100000, 1), alone);
  auto floats = random_values<float>(100000, 1);
  for (std::size_t i = 0; i < floats.size(); i += 3) floats[i] *= 0;
  expect_sort_all_or_nothing(floats, alone);
}

TEST_F(Resources, CopyIfWithoutMemoryWritesNothing) {
  const auto x = random_values<int>(200000, 2);
  for (const std::size_t room : {x.size(), x.size() - 1}) {
    std::vector<int> y(room);
    expect_all_or_nothing([&] { upsweep::copy_if(threads(4), x, y, [](int v) { return v > 0; }); },
                          [&] { return std::ranges::count(y, 0) == std::ssize(y); });
  }
}

TEST_F(Resources, ASparseProductWithoutMemoryWritesNothing) {
  std::vector<int> starts(100000);
  std::iota(starts.begin(), starts.end(), 0);
  starts.push_back(200000);
  const std::vector<int> columns(200000);
  const std::vector<double> values(200000, 1), x{1};
  std::vector<double> y(100000);
  // With the workers started, the failures reach as far as the process's first vector kernel.
  parallel::run_team(2, [](int) {});
  expect_all_or_nothing([&] { spmv(threads(2), starts, columns, values, x, y); },
                        [&] { return std::ranges::count(y, 0) == std::ssize(y); });
  EXPECT_EQ(y.back(), 100001);
}

constexpr section<double> low_pass{0.02, 0.04, 0.02, 1, -1.56, 0.64};

TEST_F(Resources, AFilterWithoutMemoryLosesNoSampleAndNoState) {
  const std::vector sections(17, low_pass);  // two passes
  const auto before = random_values<double>(80000, 1);
  std::vector<double> x = before, state(34, 1);
  expect_all_or_nothing([&] { sosfilt(threads(1), sections, x, x, state); },
                        [&] { return x == before && state == std::vector<double>(34, 1); });
  EXPECT_NE(x, before);
}

TEST_F(Resources, AShortBlockIsFilteredWithoutAllocating) {
  const std::vector sections(17, low_pass);
  for (const std::size_t channels : {1, 2, 9, 200}) {
    for (const std::size_t length : {64, 8192}) {
      std::vector<double> x(channels * length, 1), state(34 * channels);
      until_failure = 1;
      const strided block(x.data(), {length, channels});
      sosfilt(threads(1), sections, block, block, axis(0), state);
      EXPECT_EQ(until_failure.exchange(0), 1);
      EXPECT_LT(x[0], 1e-20);
    }
  }
}

TEST_F(Resources, AComplexRecurrenceWithoutMemoryGivesTheSameBitsOrWritesNothing) {
  const std::complex<double> a(0.6, 0.79);
  const std::vector<std::complex<double>> b(70000, {1, 2});
  auto expected = b;
  linear_recurrence(threads(1), a, b, expected);
  for (long fatal = 1; fatal < 9; ++fatal) {
    auto y = b;
    until_failure = fatal;
    try {
      linear_recurrence(threads(1), a, y, y);
      until_failure = 0;
      EXPECT_TRUE(y == expected) << fatal;
    } catch (const std::bad_alloc&) {
      EXPECT_TRUE(y == b) << fatal;
    }
  }
}

template <class T>
void append_all_or_none() {
  fenwick_tree<T> tree{1, 2, 3};
  const auto append_batch = [&] {
    try {
      for (int k = 0; k < 100; ++k) tree.append(1);
    } catch (...) {
      tree.truncate(3);
      throw;
    }
  };
  expect_all_or_nothing(append_batch, [&] { return tree.size() == 3 && tree.total() == 6; });
  for (std::size_t k = 3; k <= 103; ++k) ASSERT_EQ(tree.prefix(k), static_cast<T>(k + 3));
}

TEST_F(Resources, TruncatingUndoesABatchOfAppends) {
  append_all_or_none<int>();
  append_all_or_none<double>();
}

template <class Tree>
void assign_all_or_nothing() {
  const Tree large(std::vector<double>(1000, 1));
  Tree tree{1, 2, 3};
  expect_all_or_nothing([&] { tree = large; },
                        [&] {
                          return tree.values() == std::vector{1.0, 2.0, 3.0};
                        });
  EXPECT_EQ(tree.total(), 1000);
}

TEST_F(Resources, ATreeKeepsItsValuesIfAnAssignmentFails) {
  assign_all_or_nothing<chunked_sums<double>>();
  assign_all_or_nothing<fenwick_tree<double>>();
  assign_all_or_nothing<wide_tree<double>>();
}

TEST_F(Resources, ThirtyTwoKibibytesOfStackAreEnough) {
  for (const int team : {1, 2}) {
    auto keys = skewed_keys();
    const auto odd = [](std::uint64_t key) { return key % 2 == 1; };
    const auto odds = static_cast<std::size_t>(std::ranges::count_if(keys, odd));
    std::vector<std::uint64_t> y(keys.size());
    auto floats = random_values<double>(keys.size(), 3);
    floats[0] = -0.0;
    on_a_small_stack([&] {
      const threads limit(team);
      radix_sort(limit, floats);
      const std::vector<std::complex<float>> samples(3 * 70000, 1);
      std::vector<std::complex<double>> filtered(samples.size());
      const section<std::complex<double>> halves[] = {{0.5, 0, 0, 1, -0.5, 0}};
      for (const std::size_t channels : {1, 3}) {
        const std::vector shape{samples.size() / channels, channels};
        sosfilt(limit, halves, strided(samples.data(), shape), strided(filtered.data(), shape),
                axis(0));
        EXPECT_NEAR(filtered.back().real(), 1, 1e-12);
      }
      linear_recurrence(limit, 0.5, samples, filtered);
      EXPECT_NEAR(filtered.back().real(), 2, 1e-12);
      radix_sort(limit, keys, y);
      EXPECT_TRUE(std::ranges::is_sorted(keys));
      const std::vector<std::uint64_t> ones(keys.size(), 1);
      y.resize(segmented_reduce(limit, ones, equal_keys(keys), y));
      EXPECT_EQ(wide_tree<std::uint64_t>(limit, y).total(), keys.size());
      EXPECT_EQ(fenwick_tree<double>(limit, y).total(), static_cast<double>(keys.size()));
      EXPECT_EQ(upsweep::stable_partition(limit, keys, odd), odds);
      EXPECT_EQ(upsweep::copy_if(limit, keys, keys, odd), odds);
    });
  }
}

}  // namespace
}  // namespace upsweep::test
