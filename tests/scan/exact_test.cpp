// Built-in operators that do not round, against the plain loop.
#include <sys/mman.h>

#include <numeric>
#include <span>

#include <upsweep/scan/scan.hpp>

#include "scan/reference.hpp"
#include "support/support.hpp"

namespace upsweep::test {
namespace {

template <class T, class In = T, class Op>
void expect_plain_loop(const std::vector<In>& x, Op op) {
  const std::vector<T> expected = plain_loop<T>(x, op);
  for_each_isa([&] {
    for (const int count : {1, 3}) {
      std::vector<T> y(x.size());
      upsweep::inclusive_scan(threads(count), x, y, op);
      EXPECT_TRUE(same_bits(y, expected)) << count << " threads";
    }
    if constexpr (std::same_as<T, reduce_t<std::vector<In>, Op>>) {
      EXPECT_EQ(reduce(x, op), expected.back());
    }
  });
}

/// Values whose minimum, maximum and bits keep changing to the end, so that a lost carry shows.
template <class T>
std::vector<T> widening_values() {
  random_bits random(11);
  std::vector<T> x(order::group_size + 5000);
  const T middle = std::is_signed_v<T> ? 0 : std::numeric_limits<T>::max() / 2;
  for (std::size_t i = 0; i < x.size(); ++i) {
    x[i] = middle + static_cast<T>(random.below(2 * i + 1)) - static_cast<T>(i);
  }
  return x;
}

template <class T>
void check_integers() {
  auto x = random_values<T>(order::group_size + 5000, 1);
  expect_plain_loop<T>(x, plus{});
  expect_plain_loop<T>(x, bit_xor{});
  for (T& value : x) value |= 1;
  expect_plain_loop<T>(x, multiplies{});
  for (std::size_t i = 0; i < x.size(); ++i) {
    x[i] = i % 9001 == 77 ? static_cast<T>(1ULL << (i / 9001)) : 0;
  }
  expect_plain_loop<T>(x, bit_or{});
  for (T& value : x) value = ~value;
  expect_plain_loop<T>(x, bit_and{});
}

template <class T>
void check_extremes() {
  expect_plain_loop<T>(widening_values<T>(), minimum{});
  expect_plain_loop<T>(widening_values<T>(), maximum{});
}

TEST(ExactScan, IntegersWrap) {
  check_integers<std::int32_t>();
  check_integers<std::int64_t>();
}

TEST(ExactScan, MinimumAndMaximum) {
  check_extremes<std::int32_t>();
  check_extremes<std::uint32_t>();
  check_extremes<std::int64_t>();
  check_extremes<std::uint64_t>();
  check_extremes<float>();
  check_extremes<double>();
}

TEST(ExactScan, NarrowTypes) {
  expect_plain_loop<std::int8_t>(random_values<std::int8_t>(5000, 2), plus{});
  expect_plain_loop<std::int16_t>(random_values<std::int16_t>(5000, 3), minimum{});
}

TEST(ExactScan, SumsWiden) {
  expect_plain_loop<std::int64_t>(random_values<std::int8_t>(long_enough, 4), plus{});
  expect_plain_loop<std::int64_t>(random_values<std::int16_t>(5001, 5), plus{});
  expect_plain_loop<std::int64_t>(random_values<std::int32_t>(5001, 6), plus{});
  expect_plain_loop<std::uint64_t>(random_values<std::uint16_t>(5001, 7), plus{});
  expect_plain_loop<std::uint64_t>(random_values<std::uint32_t>(5001, 8), plus{});

  std::vector<std::uint64_t> y(260);
  upsweep::inclusive_scan(std::vector<std::uint8_t>(260, 1), y);
  EXPECT_EQ(y.back(), 260U);
  bool flags[300] = {};
  std::fill_n(flags + 20, 270, true);
  EXPECT_EQ(reduce(flags), 270);
}

template <class T, class Op>
void check_nan_and_zeros(Op op, T losing_zero) {
  const T nan = std::numeric_limits<T>::quiet_NaN();
  for (const std::size_t at : {1, 7, 16, 41}) {
    std::vector<T> x(70, losing_zero);
    std::vector<T> expected = x;
    x[at] = -losing_zero;
    x[at + 9] = at % 2 == 0 ? nan : -nan;
    std::fill(expected.begin() + static_cast<long>(at), expected.end(), -losing_zero);
    std::fill(expected.begin() + static_cast<long>(at) + 9, expected.end(), nan);
    std::vector<T> y(x.size());
    upsweep::inclusive_scan(x, y, op);
    EXPECT_TRUE(same_bits(y, expected));
  }
}

TEST(ExactScan, NanWinsAndZerosAreOrdered) {
  for_each_isa([] {
    std::vector<float> x{1, NAN, 3};
    upsweep::inclusive_scan(x, x, maximum{});
    EXPECT_TRUE(same_bits(x, std::vector<float>{1, NAN, NAN}));
    check_nan_and_zeros(maximum{}, -0.0F);
    check_nan_and_zeros(maximum{}, -0.0);
    check_nan_and_zeros(minimum{}, 0.0F);
    check_nan_and_zeros(minimum{}, 0.0);
  });
}

TEST(ExactScan, EveryEdgeLengthEndsAtAnUnmappedPage) {
  constexpr std::size_t bytes = std::size_t{2} << 20;
  constexpr std::size_t guard = std::size_t{64} << 10;
  void* map = mmap(nullptr, 2 * (bytes + guard), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(map, MAP_FAILED);
  int* ends[2];
  for (const std::size_t k : {0, 1}) {
    char* start = static_cast<char*>(map) + k * (bytes + guard);
    ASSERT_EQ(mprotect(start, bytes, PROT_READ | PROT_WRITE), 0);
    ends[k] = reinterpret_cast<int*>(start + bytes);
  }
  for (const std::size_t n : edge_lengths()) {
    const auto values = random_values<int>(n, n);
    const auto expected = plain_loop<int>(values, plus{}, 9);
    const std::span x(ends[0] - n, n);
    const std::span y(ends[1] - n, n);
    for_each_isa([&] {
      std::ranges::copy(values, x.begin());
      upsweep::inclusive_scan(x, y, std::plus<>(), 9);
      EXPECT_TRUE(same_bits(y, expected));
      upsweep::exclusive_scan(x, y, 9);
      EXPECT_TRUE(same_bits(y, shifted(expected, 9)));
      std::ranges::reverse(x);
      upsweep::exclusive_scan(reversed(x), reversed(x), 9);
      std::ranges::reverse(x);
      EXPECT_TRUE(same_bits(x, y));
    });
  }
  munmap(map, 2 * (bytes + guard));
}

TEST(ExactScan, InitIsAppliedOnceAndNeverNarrows) {
  std::vector<int> y(enough_for_a_team<int>);
  upsweep::inclusive_scan(threads(8), std::vector<int>(y.size(), 1), y, plus{}, 100);
  std::vector<int> expected(y.size());
  std::iota(expected.begin(), expected.end(), 101);
  EXPECT_TRUE(same_bits(y, expected));

  std::vector<std::int64_t> big(3, 1LL << 33);
  upsweep::exclusive_scan(big, big, 0);
  EXPECT_EQ(big, (std::vector<std::int64_t>{0, 1LL << 33, 1LL << 34}));
}

TEST(ExactScan, OutputsThatBypassTheCache) {
  const auto x = random_values<int>((4 << 20) + 77, 12);
  const auto expected = plain_loop<int>(x, plus{});
  std::vector<int> y(x.size());
  for_each_isa([&] {
    y.assign(x.size(), 0);
    upsweep::inclusive_scan(x, y);
    EXPECT_TRUE(same_bits(y, expected));
  });
}

TEST(SlowExactScan, MoreThanFourBillionElements) {
  const std::size_t n = (std::size_t{1} << 32) + 4099;
  std::vector<std::uint8_t> x(n, 3);
  EXPECT_EQ(reduce(x), 3 * n);
  upsweep::inclusive_scan(x, x);
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < n; ++i) wrong += x[i] != static_cast<std::uint8_t>(3 * (i + 1));
  EXPECT_EQ(wrong, 0U);
}

}  // namespace
}  // namespace upsweep::test
