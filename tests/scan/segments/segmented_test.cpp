#include <upsweep/scan/segmented.hpp>

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <complex>
#include <deque>
#include <span>
#include <string>

UPSWEEP_BEGIN_OPTIONALS
#include "scan/reference.hpp"
#include "support/support.hpp"

namespace upsweep::test {
namespace {

using starts_type = std::vector<std::size_t>;

starts_type starts_of(const starts_type& lengths) {
  starts_type starts{0};
  for (const std::size_t length : lengths) starts.push_back(starts.back() + length);
  return starts;
}

/// Runs of empty segments, thousands of tiny ones, every edge length, and perhaps one that
/// threads must split.
starts_type ragged_starts(std::size_t tiny, std::size_t longest) {
  random_bits random(longest);
  starts_type lengths{0, 0};
  for (const std::size_t edge : {16, 128, 256, 1024, 4096, 8192}) {
    for (std::size_t k = 0; k < tiny; ++k) lengths.push_back(random.below(k % 16 == 0 ? 70 : 9));
    lengths.insert(lengths.end(), {edge - 1, 0, 0, edge, edge + 1});
    if (edge == 256) lengths.push_back(longest);
  }
  lengths.insert(lengths.end(), {3, 0, 0});
  return starts_of(lengths);
}

template <class T>
struct outputs {
  std::vector<T> inclusive, exclusive, totals;
};

/// What `scan` gives for each segment alone.
template <class T, class Scan>
outputs<T> each_alone(const std::vector<T>& x, const starts_type& starts, const T& empty,
                      const Scan& scan) {
  outputs<T> all;
  for (std::size_t k = 0; k + 1 < starts.size(); ++k) {
    T before = empty;
    for (const T& value : scan(std::vector<T>(x.data() + starts[k], x.data() + starts[k + 1]))) {
      all.inclusive.push_back(value);
      all.exclusive.push_back(std::exchange(before, value));
    }
    all.totals.push_back(before);
  }
  return all;
}

template <class T, class Op>
void expect_bits_alone(const std::vector<T>& x, const starts_type& starts, Op op, T init,
                       std::initializer_list<int> teams = {3}) {
  const auto bare = each_alone(x, starts, init, [&](const auto& s) { return in_order(s, op); });
  const auto from_init =
      each_alone(x, starts, init, [&](const auto& s) { return in_order<T>(s, op, init); });
  for_each_isa([&] {
    for (const int team : teams) {
      std::vector<T> y(x.size());
      segmented_inclusive_scan(threads(team), x, offsets(starts), y, op);
      EXPECT_TRUE(same_bits(y, bare.inclusive));
      y = x;
      segmented_exclusive_scan(threads(team), std::as_const(y), offsets(starts), y, init, op);
      EXPECT_TRUE(same_bits(y, from_init.exclusive));
      y.resize(starts.size() - 1);
      segmented_reduce(threads(team), x, offsets(starts), y, op, init);
      EXPECT_TRUE(same_bits(y, from_init.totals));
    }
  });
}

TEST(Segments, FloatSumsHaveTheBitsOfEachSegmentAlone) {
  const auto starts = ragged_starts(4000, order::group_size + 5000);
  expect_bits_alone(random_values<float>(starts.back(), 1), starts, plus{}, 0.3F, {1, 2, 8});
  expect_bits_alone(random_values<double>(starts.back(), 2), starts, plus{}, 0.3);
}

TEST(Segments, OtherCompiledOperatorsHaveThoseBitsToo) {
  const auto starts = ragged_starts(200, 9000);
  const std::size_t n = starts.back();
  auto x = random_values<float>(n, 3, 0.5, 1.6);
  for (std::size_t i = 0; i < n; i += 997) x[i] = NAN;
  expect_bits_alone(x, starts, maximum{}, 1.0F);
  expect_bits_alone(x, starts, multiplies{}, 3.0F);
  expect_bits_alone(random_values<std::int8_t>(n, 4), starts, minimum{}, std::int8_t{5});
  expect_bits_alone(random_values<std::int64_t>(n, 5), starts, plus{}, std::int64_t{-7});
  const std::vector<std::complex<float>> z(x.begin(), x.end());
  expect_bits_alone(z, starts, plus{}, std::complex<float>(1, 2));
}

TEST(Segments, UsersRoundingOperatorHasThoseBitsToo) {
  const auto starts = ragged_starts(300, 140000);
  const auto add = [](float a, float b) { return a + b; };
  expect_bits_alone(random_values<float>(starts.back(), 6), starts, add, 0.3F, {1, 3});
}

TEST(Segments, SpecialsStayInTheirSegment) {
  for_each_isa([] {
    const std::vector<float> x{1, NAN, 2, 3, 1e30F, 1, 1, INFINITY, -0.0F};
    std::vector<float> y(x.size());
    segmented_inclusive_scan(x, offsets(starts_type{0, 2, 4, 5, 7, 8, 9}), y);
    EXPECT_TRUE(same_bits(y, std::vector<float>{1, NAN, 2, 5, 1e30F, 1, 2, INFINITY, -0.0F}));
  });
}

TEST(Segments, FlagsKeysAndOffsetsAgreeWithThePlainLoop) {
  for (starts_type starts : {ragged_starts(3000, 300000), starts_of({4096}), starts_of({63, 1}),
                             starts_of({}), starts_of(starts_type(200000, 1))}) {
    starts.erase(std::unique(starts.begin(), starts.end()), starts.end());
    const std::size_t n = starts.back();
    const auto x = random_values<std::int64_t>(n, 7);
    const auto expected = each_alone(x, starts, std::int64_t{0}, [](const auto& segment) {
      return plain_loop<std::int64_t>(segment, plus{});
    });
    std::vector<std::uint8_t> flags(n);
    std::vector<int> keys;
    for (std::size_t k = 0; k + 1 < starts.size(); ++k) {
      flags[starts[k]] = k == 0 ? 0 : 1 << k % 8;
      keys.resize(starts[k + 1], static_cast<int>(k % 2));
    }
    const auto check = [&](const auto& segments) {
      std::vector<std::int64_t> y(n);
      segmented_inclusive_scan(threads(4), x, segments, y);
      EXPECT_TRUE(same_bits(y, expected.inclusive));
      y.resize(starts.size() - 1);
      EXPECT_EQ(segmented_reduce(threads(4), x, segments, y), y.size());
      EXPECT_TRUE(same_bits(y, expected.totals));
    };
    check(offsets(std::vector<int>(starts.begin(), starts.end())));
    check(head_flags(flags));
    check(equal_keys(keys));
    EXPECT_EQ(segment_starts(head_flags(std::vector<bool>(flags.begin(), flags.end()))), starts);
  }
}

TEST(Segments, OperandsKeepTheirOrderAndNeedNoDefaultConstructor) {
  struct text {
    explicit text(std::string letters) : tail(std::move(letters)) {}
    bool operator==(const text&) const = default;
    std::string tail;
  };
  const auto last_letters = exact([](const text& a, const text& b) {
    const std::string joined = a.tail + b.tail;
    return text(joined.substr(joined.size() - std::min<std::size_t>(joined.size(), 6)));
  });
  const auto starts = ragged_starts(100, 20000);
  std::vector<text> x;
  for (std::size_t i = 0; i < starts.back(); ++i) x.emplace_back(std::to_string(i % 97));
  const text init(">");
  const auto expected = each_alone(x, starts, init, [&](const auto& segment) {
    return plain_loop<text>(segment, last_letters, init);
  });
  std::vector<text> y = x;
  segmented_inclusive_scan(threads(3), y, offsets(starts), y, last_letters, init);
  EXPECT_TRUE(y == expected.inclusive);

  std::vector<text> totals(starts.size() - 1, text("?"));
  EXPECT_THROW(segmented_reduce(x, offsets(starts), totals, last_letters), std::invalid_argument);
  EXPECT_EQ(totals[2].tail, "?");
  segmented_reduce(threads(3), x, offsets(starts), totals, last_letters, init);
  EXPECT_TRUE(totals == expected.totals);
}

TEST(Segments, AccumulatesInTheOutputTypeOfAnyContainer) {
  const std::deque<std::uint8_t> ones(263, 1);
  std::vector<std::uint64_t> totals(5, 9);
  segmented_reduce(ones, offsets(std::deque<short>{0, 0, 260, 260, 263, 263}), totals);
  EXPECT_EQ(totals, (std::vector<std::uint64_t>{0, 260, 0, 3, 0}));

  const std::vector<int> x{1, 2, 3, 4, 5};
  std::vector<int> keys{1, 1, 2, 2, 2};
  segmented_inclusive_scan(reversed(x), equal_keys(reversed(keys)), reversed(keys));
  EXPECT_EQ(keys, (std::vector<int>{3, 2, 12, 9, 5}));
}

TEST(Segments, OutputLargerThanTheCacheAtAnOddAddress) {
  starts_type lengths(9000);
  for (std::size_t k = 0; k < lengths.size(); ++k) lengths[k] = k % 50 == 0 ? 5000 : k % 311;
  const auto starts = starts_of(lengths);
  const auto x = random_values<std::int64_t>(starts.back(), 8);
  std::vector<std::int64_t> room(x.size() + 2, -1);
  const auto y = std::span(room).subspan(1, x.size());
  segmented_exclusive_scan(x, offsets(starts), y, 0);
  EXPECT_TRUE(same_bits(y, each_alone(x, starts, std::int64_t{0}, [](const auto& segment) {
                             return plain_loop<std::int64_t>(segment, plus{});
                           }).exclusive));
  EXPECT_EQ(room.front() + room.back(), -2);
}

TEST(Segments, ArrayMayEndAtAnUnmappedPage) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  auto* memory = static_cast<char*>(
      mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_EQ(mprotect(memory + page, page, PROT_NONE), 0);
  for (std::size_t n = 1; n < 40; ++n) {
    const std::span x(reinterpret_cast<float*>(memory + page) - n, n);
    std::ranges::fill(x, 1.0F);
    segmented_inclusive_scan(x, offsets(starts_type{0, n / 2, n, n}), x);
    const std::size_t length = n - n / 2;
    EXPECT_EQ(x.back(), static_cast<float>(length));
  }
  munmap(memory, 2 * page);
}

template <class Call>
std::string refusal(const Call& call) {
  try {
    call();
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "no error";
}

TEST(Segments, BadArgumentsAreRefusedBeforeAnythingIsWritten) {
  const std::vector<int> x{1, 2, 3};
  std::vector<int> y{0, 1, 3};
  const auto scan = [&](const std::vector<int>& starts) {
    return refusal([&] { segmented_inclusive_scan(x, offsets(starts), y); });
  };
  const std::string rule = "upsweep: the offsets must rise from 0 to 3, but ";
  EXPECT_EQ(scan({}), rule + "there are none");
  EXPECT_EQ(scan({1, 3}), rule + "entry 0 is 1");
  EXPECT_EQ(scan({0, 2}), rule + "the last entry 1 is 2");
  EXPECT_EQ(scan({0, 4, 3}), rule + "entry 1 is 4");
  EXPECT_EQ(scan({0, -1, 3}), rule + "entry 1 is -1");
  EXPECT_EQ(scan({0, 2, 1, 3}), rule + "entry 1 is 2 and entry 2 is 1");
  EXPECT_EQ(scan(y), "upsweep: the output overlaps the offsets");
  for (std::size_t at = 1; at < 70; ++at) {
    for (const int wrong : {0, -1, INT32_MIN, INT32_MAX}) {
      std::vector<int> starts(72, 2);
      starts.front() = 0, starts.back() = 3, starts[at + 1] = wrong;
      EXPECT_NE(scan(starts), "no error");
    }
  }
  const starts_type two{0, 1, 3};
  EXPECT_THROW(segmented_inclusive_scan(x, head_flags(std::vector<bool>(2)), y),
               std::invalid_argument);
  EXPECT_THROW(segmented_reduce(x, offsets(two), y), std::invalid_argument);
  EXPECT_THROW(segmented_reduce(x, equal_keys(x), std::span(y).first(2)), std::invalid_argument);
  EXPECT_THROW(segmented_reduce(y, offsets(two), std::span(y).first(2)), std::invalid_argument);
  EXPECT_EQ(y, (std::vector<int>{0, 1, 3}));
}

TEST(Segments, OperatorsExceptionReachesTheCaller) {
  const auto starts = ragged_starts(3000, 0);
  std::vector<int> x(starts.back(), 1);
  const auto fragile = exact([](int a, int b) { return a == 5000 ? throw a : a + b; });
  EXPECT_THROW(segmented_inclusive_scan(threads(4), x, offsets(starts), x, fragile), int);
}

TEST(Segments, FlaggedOperatorMakesAPlainScanSegmented) {
  static_assert(exact_on<segmented_operator<plus>, flagged<int>>);
  static_assert(!exact_on<segmented_operator<plus>, flagged<float>>);
  static_assert(!commutative_on<segmented_operator<plus>, flagged<int>>);
  static_assert(has_identity<segmented_operator<minimum>, flagged<int>>);
  static_assert(!has_identity<segmented_operator<plus>, flagged<std::string>>);
  std::vector<flagged<int>> x(100000);
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = {1, i % 777 == 0};
  upsweep::inclusive_scan(threads(3), x, x, segmented(plus{}));
  for (std::size_t i = 0; i < x.size(); ++i) ASSERT_EQ(x[i].value, static_cast<int>(i % 777) + 1);
}

TEST(SlowSegments, PositionsPassFourBillion) {
  constexpr std::size_t n = (std::size_t{1} << 32) + 1000;
  void* zeros = mmap(nullptr, n, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ASSERT_NE(zeros, MAP_FAILED);
  const std::span bytes(static_cast<const char*>(zeros), n);
  std::vector<std::uint64_t> totals(3);
  segmented_reduce(transformed(bytes, [](char zero) { return zero + 1; }),
                   offsets(starts_type{0, 5, n - 9, n}), totals);
  EXPECT_EQ(totals, (std::vector<std::uint64_t>{5, n - 14, 9}));
  munmap(zeros, n);
}

}  // namespace
}  // namespace upsweep::test
UPSWEEP_END_OPTIONALS
