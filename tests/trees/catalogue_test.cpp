// Trees under every operator and element type of the catalogues, and under a user's lift and lower.
#include "support/catalogue.hpp"

#include <gtest/gtest.h>

#include <random>
#include <stdexcept>

#include <upsweep/trees.hpp>

namespace upsweep {
namespace {

/// A run of 2^k values from a multiple of 2^k is one node: the two halves, combined.
template <class Op, class E, class T = detail::partial_t<Op, E>>
T by_halves(const std::vector<E>& x, std::size_t first, std::size_t n) {
  if (n == 1) return detail::lift<T, Op>(x[first], first);
  return canonical<T>(Op{})(by_halves<Op>(x, first, n / 2), by_halves<Op>(x, first + n / 2, n / 2));
}

TEST(TreeCatalogue, ASegmentTreeLiftsEachValueAndLowersEachAnswer) {
  test::for_each_entry([]<class Op, class E>(Op, E) {
    using Out = detail::output_t<Op, E>;
    std::vector<E> x = test::sample_values<E>(64, 1);
    segment_tree<E, Op> tree(std::span<const E>{x.data(), 40});
    while (tree.size() < x.size()) tree.append(x[tree.size()]);
    tree.set(9, x[9] = x[58]);
    tree.set(33, x[33] = x[61]);
    EXPECT_TRUE(test::same_bits(tree.values(), x));
    for (std::size_t n = 1; n <= x.size(); n *= 2) {
      for (std::size_t first = 0; first < x.size(); first += n) {
        const auto expected = detail::lower<Out, Op>(by_halves<Op>(x, first, n));
        ASSERT_TRUE(test::identical(tree.range(first, first + n), expected)) << first << ' ' << n;
      }
    }
    EXPECT_TRUE(test::same_bits(std::move(tree).into_scan(), test::by_definition<Op>(x)));
  });
}

/// The sum of (index + 1) * value.
struct first_moment {
  using combines_as = plus;
  plus op;

  static int lift(int x, std::uint64_t index) {
    if (x == 13) throw std::domain_error("unlucky");
    return x * static_cast<int>(index + 1);
  }
};

/// Twice the sum of squares. Lifting or lowering twice would show.
struct energy {
  static long lift(long x) { return x * x; }
  long operator()(long a, long b) const { return a + b; }
  static long lower(long sum) { return 2 * sum; }
};

template <class Tree>
concept takes_deltas = requires(Tree tree) {
  tree.add(0, 1);
};
template <class Tree>
concept searches = requires(Tree tree) {
  tree.upper_bound(0);
};
static_assert(!takes_deltas<fenwick_tree<int, first_moment>> && takes_deltas<fenwick_tree<int>>);
static_assert(!std::constructible_from<fenwick_tree<int, first_moment>, std::size_t>);
static_assert(searches<fenwick_tree<int, first_moment>> && !searches<segment_tree<long, energy>>);

TEST(TreeCatalogue, AFenwickArrayHoldsLiftedValues) {
  fenwick_tree<int, first_moment> tree{5, 0, 2};
  EXPECT_THROW(tree.append(13), std::domain_error);
  EXPECT_THROW(tree.set(0, 13), std::domain_error);
  tree.append(1);
  tree.set(0, 3);
  EXPECT_EQ(tree.values(), (std::vector{3, 0, 2, 1}));
  EXPECT_TRUE(std::ranges::equal(tree.nodes(), std::vector{3, 3, 6, 13}));
  EXPECT_EQ(tree.range(2, 4), 10);
  EXPECT_EQ(tree.upper_bound(8), 2);
  std::mt19937 generator(1);
  EXPECT_EQ(total_weight(tree), 13);
  tree.set(2, 0);
  tree.set(0, 0);
  EXPECT_EQ(total_weight(tree), 4);
  EXPECT_EQ(weighted_index(tree, generator), 3);
}

TEST(TreeCatalogue, LiftAndLowerAreEachAppliedOnce) {
  fenwick_tree<long, energy> tree{1, 2, 3};
  const std::vector<std::size_t> counts{3, 1};
  std::vector<long> answers(2);
  tree.prefix_many(counts, answers);
  EXPECT_EQ(answers, (std::vector<long>{28, 2}));
  EXPECT_TRUE(std::ranges::equal(std::move(tree).into_scan(), std::vector{2, 10, 28}));
}

/// Whole numbers, computed in `double`.
struct whole {
  whole() = default;
  explicit whole(double value) : n(static_cast<signed char>(std::clamp(value, -99.0, 99.0))) {}
  explicit operator double() const { return n; }
  signed char n;
};

}  // namespace

template <>
struct element_traits<whole> {
  using compute_type = double;
};

namespace {

TEST(TreeCatalogue, ANarrowTypeIsRoundedOnceForEachAnswer) {
  fenwick_tree<whole> tree(4);
  for (const std::size_t i : {0, 1, 2}) tree.set(i, whole(i == 2 ? -95 : 90));
  EXPECT_EQ(tree.prefix(2).n, 99);
  EXPECT_EQ(tree.total().n, 85);
  tree.add(0, whole(50));
  EXPECT_EQ(tree.get(0).n, 99);
  EXPECT_EQ(tree.total().n, 94);
}

}  // namespace
}  // namespace upsweep
