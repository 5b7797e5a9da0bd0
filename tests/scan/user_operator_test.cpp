// Users' operators and types, which go through the generic back end.
#include <array>
#include <span>
#include <string>

#include <upsweep/scan/scan.hpp>

#include "scan/reference.hpp"
#include "support/mix.hpp"
#include "support/support.hpp"

namespace upsweep::test {
namespace {

enum class level { low, high };
constexpr auto keep_left = [](auto a, auto) { return a; };
static_assert(exact_on<decltype(keep_left), int> && exact_on<decltype(keep_left), level> &&
              exact_on<decltype(keep_left), const char*> && !exact_on<decltype(keep_left), float>);
static_assert(!exact_on<std::plus<float>, int> && !exact_on<mix, std::uint64_t>);

TEST(UserOperator, ConcatenatesStrings) {
  std::vector<std::string> x(3 * order::tile_size + 5);
  for (std::size_t i = 0; i < x.size(); i += 97) x[i] = std::to_string(i % 10);
  const auto expected = plain_loop<std::string>(x, std::plus<>(), ">");
  std::vector<std::string> y(x.size());
  upsweep::inclusive_scan(threads(3), x, y, std::plus<>(), ">");
  EXPECT_EQ(y, expected);
  EXPECT_EQ(reduce(x, std::plus<>(), ">"), expected.back());
  upsweep::exclusive_scan(threads(3), x, x, ">", std::plus<>());
  EXPECT_EQ(x, shifted<std::string>(expected, ">"));

  std::vector<std::string> letters{"a", "b", "c"};
  upsweep::inclusive_scan(reversed(letters), reversed(letters));
  EXPECT_EQ(letters, (std::vector<std::string>{"cba", "cb", "c"}));
}

using matrix = std::array<std::uint32_t, 4>;

matrix matrix_product(const matrix& a, const matrix& b) {
  return {a[0] * b[0] + a[1] * b[2], a[0] * b[1] + a[1] * b[3], a[2] * b[0] + a[3] * b[2],
          a[2] * b[1] + a[3] * b[3]};
}

TEST(UserOperator, MultipliesMatrices) {
  for (const std::size_t n : edge_lengths()) {
    random_bits random(n);
    std::vector<matrix> x(n);
    for (matrix& m : x) m = {static_cast<std::uint32_t>(random()), 1, 1, 0};  // never singular
    const matrix init{2, 1, 1, 1};
    const auto expected = plain_loop<matrix>(x, matrix_product, init);
    std::vector<matrix> y(n);
    upsweep::inclusive_scan(threads(4), x, y, matrix_product, init);
    EXPECT_TRUE(y == expected) << n;
    for (const int count : {1, 4}) {
      y = x;
      upsweep::exclusive_scan(threads(count), y, y, init, exact(matrix_product));
      EXPECT_TRUE(y == shifted(expected, init)) << n;
    }
    EXPECT_EQ(reduce(x, exact(matrix_product), init), n > 0 ? expected.back() : init);
  }
}

// Threads join in only where the work repays them, so this operator takes its time.
TEST(UserOperator, ThreadsShareACostlyExactOperator) {
  const auto slow = [](std::uint32_t f, std::uint32_t g) {
    for (volatile int k = 0; k < 8;) k = k + 1;
    return (f >> 16 | 1) * (g >> 16 | 1) << 16 | ((f * (g >> 16 | 1) + g) & 0xffff);  // affine maps
  };
  const auto x = random_values<std::uint32_t>(long_enough, 4);
  const auto expected = plain_loop<std::uint32_t>(x, slow, 0x30005);
  for (const int count : {2, 5}) {
    auto y = x;
    upsweep::exclusive_scan(threads(count), y, y, 0x30005U, slow);
    EXPECT_TRUE(same_bits(y, shifted(expected, 0x30005U)));
    EXPECT_EQ(reduce(threads(count), x, slow, 0x30005U), expected.back());
  }
}

TEST(UserOperator, KeepsTheRightOperand) {
  const auto x = random_values<int>(long_enough, 1);
  std::vector<int> y(x.size());
  upsweep::inclusive_scan(x, y, [](int, int right) { return right; });
  EXPECT_TRUE(same_bits(y, x));
}

/// A run of positions. It has no default constructor, so padding cannot even be made.
struct interval {
  interval(std::size_t from, std::size_t to) : first(from), last(to) {}
  std::size_t first, last;
};

TEST(UserOperator, SeesOnlyNeighbouringRunsOfRealData) {
  std::vector<interval> x;
  for (std::size_t i = 1; i <= long_enough; ++i) x.emplace_back(i, i + 1);
  const auto extend = [](const interval& a, const interval& b) {
    if (a.last != b.first) std::abort();
    return interval(a.first, b.last);
  };
  upsweep::inclusive_scan(threads(5), x, x, extend, interval(0, 1));
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < x.size(); ++i) wrong += x[i].first != 0 || x[i].last != i + 2;
  EXPECT_EQ(wrong, 0U);
}

TEST(UserOperator, HasOneGrouping) {
  const auto x = random_values<std::uint64_t>(long_enough, 2);
  const auto expected = in_order(x, mix{});
  std::vector<std::uint64_t> y(x.size());
  for (int count = 1; count <= 8; ++count) {
    upsweep::inclusive_scan(threads(count), x, y, mix{});
    EXPECT_TRUE(same_bits(y, expected));
  }
  scanner<std::uint64_t, mix> stream;
  random_bits random(3);
  for (std::size_t at = 0; at < x.size(); at = stream.size()) {
    const std::size_t count = std::min(x.size() - at, random.below(1U << random.below(18)));
    const auto chunk = std::span(x).subspan(at, count);
    if (at == 0 || count % 2 == 0) {
      stream.add(chunk);
    } else {
      stream.exclusive(chunk, std::span(y).first(count));
      ASSERT_TRUE(same_bits(std::span(y).first(count), std::span(expected).subspan(at - 1, count)));
    }
  }
  EXPECT_EQ(stream.total(), expected.back());
}

TEST(UserOperator, HasThatGroupingAtEveryLength) {
  auto lengths = edge_lengths();
  lengths.insert(lengths.end(), {31, 32, 33, 100});
  for (const std::size_t n : lengths) {
    if (n == 0) continue;
    const auto x = random_values<std::uint64_t>(n, n);
    const std::uint64_t init = 7;
    const auto plain = in_order(x, mix{}), from_init = in_order<std::uint64_t>(x, mix{}, init);
    auto y = x;
    upsweep::inclusive_scan(y, y, mix{});
    EXPECT_TRUE(same_bits(y, plain));
    y = x;
    upsweep::exclusive_scan(y, y, init, mix{});
    EXPECT_TRUE(same_bits(y, shifted(from_init, init)));
    EXPECT_EQ(reduce(x, mix{}), plain.back()) << n;
    EXPECT_EQ(reduce(x, mix{}, init), from_init.back()) << n;
  }
}

TEST(UserOperator, PackedBoolsStayOnOneThread) {
  std::vector<bool> x(long_enough);
  for (std::size_t i = 0; i < x.size(); i += 5) x[i] = true;
  const auto expected = plain_loop<bool>(x, bit_xor{});
  std::vector<std::uint8_t> y(x.size());
  upsweep::inclusive_scan(threads(8), x, y, bit_xor{});
  EXPECT_TRUE(std::equal(y.begin(), y.end(), expected.begin()));
  upsweep::inclusive_scan(threads(8), x, x, bit_xor{});
  EXPECT_TRUE(x == expected);
}

}  // namespace
}  // namespace upsweep::test
