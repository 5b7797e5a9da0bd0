// What the calls accept and refuse.
#include <deque>
#include <list>
#include <span>
#include <thread>

#include <upsweep/scan/scan.hpp>

#include "scan/reference.hpp"
#include "support/support.hpp"

namespace upsweep::test {
namespace {

template <class In, class Out, class Op = plus>
concept scannable = requires(In& x, Out& y, Op op) {
  upsweep::inclusive_scan(x, y, op);
};
static_assert(scannable<const std::vector<int>, std::deque<long>>);
static_assert(!scannable<std::vector<int>, const std::vector<int>>);
static_assert(!scannable<std::list<int>, std::vector<int>>);
static_assert(!scannable<std::vector<int>, std::vector<int>, log_sum_exp>);

TEST(Arguments, AWrongSizeIsNamed) {
  const std::vector<int> x{1, 2, 3};
  std::vector<int> y(4, 7);
  try {
    upsweep::inclusive_scan(x, y);
    ADD_FAILURE();
  } catch (const std::invalid_argument& error) {
    EXPECT_STREQ(error.what(), "upsweep: the output has 4 elements, but needs 3");
  }
  EXPECT_THROW(counts_to_offsets(y, y), std::invalid_argument);
  EXPECT_EQ(y, std::vector<int>(4, 7));
}

TEST(Arguments, APartialOverlapWritesNothing) {
  std::vector<int> x(8, 1);
  const auto front = std::span(x).first(5);
  const auto back = std::span(x).last(5);
  EXPECT_THROW(upsweep::inclusive_scan(front, back), std::invalid_argument);
  EXPECT_THROW(upsweep::exclusive_scan(back, front, 0), std::invalid_argument);
  EXPECT_THROW(upsweep::inclusive_scan(reversed(x), x), std::invalid_argument);
  EXPECT_THROW(upsweep::inclusive_scan(transformed(front, std::negate<>()), back),
               std::invalid_argument);
  const std::span bytes(reinterpret_cast<const std::uint8_t*>(x.data()), x.size());
  EXPECT_THROW(upsweep::inclusive_scan(bytes, x), std::invalid_argument);
  EXPECT_EQ(x, std::vector<int>(8, 1));

  std::deque<int> queue(8, 1);
  EXPECT_THROW(upsweep::inclusive_scan(queue, reversed(queue)), std::invalid_argument);
  const detail::iterator_span<std::deque<int>::iterator> head{queue.begin(), 5};
  decltype(head) tail{queue.begin() + 3, 5};
  EXPECT_THROW(upsweep::inclusive_scan(head, tail), std::invalid_argument);
  EXPECT_THROW(upsweep::inclusive_scan(tail, head), std::invalid_argument);

  upsweep::inclusive_scan(std::span(x).first(4), std::span(x).last(4));
  EXPECT_EQ(x, (std::vector{1, 1, 1, 1, 1, 2, 3, 4}));
}

TEST(Arguments, ExclusiveInPlace) {
  std::vector x{1, 2, 3};
  upsweep::exclusive_scan(x, x, 0);
  EXPECT_EQ(x, (std::vector{0, 1, 3}));
}

TEST(Arguments, CountsBecomeOffsets) {
  std::vector<std::size_t> offsets(4);
  counts_to_offsets(std::vector{3, 0, 2}, offsets);
  EXPECT_EQ(offsets, (std::vector<std::size_t>{0, 3, 3, 5}));
  std::vector in_place{3, 0, 2, -1};
  counts_to_offsets(std::span(in_place).first(3), in_place);
  EXPECT_EQ(in_place, (std::vector{0, 3, 3, 5}));
  offsets.assign(1, 9);
  counts_to_offsets(std::vector<int>(), offsets);
  EXPECT_EQ(offsets[0], 0U);
}

TEST(Arguments, AnEmptyReductionNeedsAnIdentity) {
  const std::vector<int> none;
  EXPECT_EQ(reduce(none), 0);
  EXPECT_EQ(reduce(none, minimum{}), std::numeric_limits<int>::max());
  const auto left = [](int a, int) { return a; };
  EXPECT_THROW(static_cast<void>(reduce(none, left)), std::invalid_argument);
  EXPECT_EQ(reduce(none, left, 5), 5);
}

TEST(Arguments, AReductionIsAsWideAsItsOperator) {
  const std::vector<int> x(3, 2'000'000'000);
  EXPECT_EQ(reduce(x, std::plus<std::int64_t>()), 6'000'000'000);
  EXPECT_EQ(reduce(x, exact(std::plus<>())), 6'000'000'000);
  const auto wide_sum = [](long long a, long long b) { return a + b; };
  static_assert(std::same_as<decltype(reduce(x, wide_sum, 0)), long long>);
  static_assert(std::same_as<decltype(reduce(x, maximum{})), int>);
}

static_assert(
    std::same_as<scan_t<std::vector<std::string_view>, std::vector<std::string>>, std::string>);

TEST(Arguments, ViewsNest) {
  const std::vector x{1, 2, 3};
  std::vector<int> y(3);
  const auto square = [](int value) { return value * value; };
  upsweep::inclusive_scan(reversed(transformed(transformed(x, square), std::negate<>())), y);
  EXPECT_EQ(y, (std::vector{-9, -13, -14}));
}

TEST(Arguments, CallsFromSeveralThreadsAtOnce) {
  const auto x = random_values<int>(long_enough, 1);
  const auto expected = plain_loop<int>(x, plus{});
  std::jthread callers[4];
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      std::vector<int> y(x.size());
      upsweep::inclusive_scan(x, y);
      EXPECT_TRUE(same_bits(y, expected));
    });
  }
}

/// A user's iterator, which can name the array that it walks through.
struct cursor {
  using value_type = int;
  using difference_type = std::ptrdiff_t;

  const int* all;
  std::ptrdiff_t at;

  [[nodiscard]] const int* array() const { return all; }
  int operator*() const { return all[at]; }
  cursor& operator++() { return *this = *this + 1; }
  cursor operator+(std::ptrdiff_t n) const { return {all, at + n}; }
};

TEST(Arguments, AnIteratorsOwnMemberCalledArrayIsLeftAlone) {
  const int x[] = {1, 2, 3, 4};
  const detail::reader<int, std::int32_t, cursor> from{{x, 2}};
  std::int32_t value = 0;
  detail::source<std::int32_t>(from).copy(0, 1, &value);
  EXPECT_EQ(value, 3);
}

}  // namespace
}  // namespace upsweep::test
