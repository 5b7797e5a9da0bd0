// Containers and views whose iterators do not say where their elements are.
#include <Eigen/Core>
#include <deque>

#include <upsweep/scan/scan.hpp>

#include "scan/reference.hpp"
#include "support/support.hpp"

namespace upsweep::test {
namespace {

template <class It>
detail::iterator_span<It> part(It first, std::size_t count) {
  return {first, count};
}

TEST(Ranges, EigenVectorsAreArrays) {
  static_assert(std::same_as<detail::begin_t<const Eigen::VectorXi>, const int*>);
  Eigen::VectorXi x = Eigen::VectorXi::Ones(8);
  EXPECT_THROW(upsweep::inclusive_scan(x.head(5), x.tail(5)), std::invalid_argument);
  upsweep::inclusive_scan(x.head(4), x.tail(4));
  EXPECT_EQ(reduce(x), 14);

  Eigen::MatrixXi rows = Eigen::MatrixXi::Ones(2, 3);  // whose elements have gaps between them
  upsweep::inclusive_scan(rows.row(0), rows.row(1));
  EXPECT_EQ(rows, (Eigen::MatrixXi{{1, 1, 1}, {1, 2, 3}}));
}

TEST(Ranges, ADequeMayStartAndEndAnywhereInItsNodes) {
  const auto values = random_values<unsigned>(1500, 1);
  const std::deque<unsigned> x(values.begin(), values.end());
  for (const int first : {0, 1, 127, 128}) {
    for (const int n : {1, 127, 128, 129, 256, 1000}) {
      const auto in = part(x.begin() + first, n);
      const auto expected = plain_loop<unsigned>(std::vector(in.begin(), in.end()), plus{});
      std::deque<unsigned> y(n + 5);
      const auto out = part(y.begin() + 5, n);
      upsweep::inclusive_scan(in, reversed(out));
      EXPECT_TRUE(std::equal(expected.begin(), expected.end(), y.rbegin()));
      EXPECT_EQ(reduce(in, bit_xor{}, 3U),
                reduce(std::vector(in.begin(), in.end()), bit_xor{}, 3U));
      std::copy(in.begin(), in.end(), y.rbegin());
      upsweep::inclusive_scan(reversed(out), reversed(out));
      EXPECT_TRUE(std::equal(expected.begin(), expected.end(), y.rbegin()));
    }
  }
}

TEST(Ranges, AShortViewHasTheBitsOfAnArray) {
  for_each_isa([] {
    for (const std::size_t n : {1, 17, 128, 129}) {
      const auto x = random_values<float>(n, n);
      std::deque<float> y(x.begin(), x.end());
      upsweep::exclusive_scan(y, y, 0.1F);
      EXPECT_TRUE(same_bits(std::vector(y.begin(), y.end()),
                            shifted(in_order<float>(x, plus{}, 0.1F), 0.1F)));
      upsweep::inclusive_scan(transformed(x, std::identity()), y, multiplies{});
      EXPECT_TRUE(same_bits(std::vector(y.begin(), y.end()), in_order(x, multiplies{})));
    }
  });
}

TEST(Ranges, PartsOfADequeMayTouchButNotOverlap) {
  std::deque<int> x(1000, 1);
  const auto front = part(x.begin() + 3, 400);
  for (const int shift : {1, 125, 253, 399}) {
    const auto back = part(front.begin() + shift, 400);
    EXPECT_THROW(upsweep::inclusive_scan(front, back), std::invalid_argument);
    EXPECT_THROW(upsweep::inclusive_scan(reversed(back), front), std::invalid_argument);
  }
  EXPECT_THROW(upsweep::inclusive_scan(part(&x[11], 4), part(x.begin() + 9, 4)),
               std::invalid_argument);
  EXPECT_EQ(x, std::deque<int>(1000, 1));
  upsweep::inclusive_scan(front, part(front.end(), 400));
  EXPECT_EQ(x[802], 400);
}

#if !defined(__clang__) || __clang_major__ >= 16  // earlier ones cannot compile libstdc++'s views
TEST(Ranges, ViewsOfMembersAndOfScatteredElementsAreChecked) {
  std::vector<std::pair<int, int>> x(6, {1, 0});
  const auto firsts = [&](int from) { return part(x.begin() + from, 4) | std::views::keys; };
  EXPECT_THROW(upsweep::inclusive_scan(firsts(0), firsts(2)), std::invalid_argument);
  upsweep::inclusive_scan(firsts(0), part(x.begin() + 2, 4) | std::views::values);
  EXPECT_EQ(x.back(), std::pair(1, 4));

  std::vector<int> y(6, 1);
  const std::vector picks{5, 2, 4};
  const auto picked = picks | std::views::transform([&](int i) -> int& { return y[i]; });
  EXPECT_THROW(upsweep::inclusive_scan(picked, part(y.begin(), 3)), std::invalid_argument);
}
#endif

TEST(Ranges, AnEmptyRangeMayBeReversed) {
  std::vector<float> x(1);
  const auto none = reversed(part(x.begin(), 0));
  upsweep::inclusive_scan(none, none);
  EXPECT_EQ(detail::array_at(none.begin()).step, -1);
}

}  // namespace
}  // namespace upsweep::test
