// The Fenwick tree's own calls, other operators, range updates and grids, against brute force.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <numeric>
#include <stdexcept>
#include <string>
#include <thread>

#include <upsweep/networks/network.hpp>
#include <upsweep/trees.hpp>

#include "support/support.hpp"

namespace upsweep {
namespace {

using std::size_t;
using word = std::uint64_t;

// No default constructor, identity or inverse, and its product does not commute.
struct matrix {
  explicit matrix(word seed) : m{seed | 1, seed >> 8, seed >> 16 << 1, seed >> 24 | 1} {}
  friend matrix operator*(const matrix& a, const matrix& b) {
    matrix c(0);
    for (int i = 0; i < 4; ++i) c.m[i] = a.m[i & 2] * b.m[i & 1] + a.m[i | 1] * b.m[i | 2];
    return c;
  }
  friend bool operator==(const matrix&, const matrix&) = default;
  std::array<word, 4> m;
};

template <class Tree>
concept can_add = requires(Tree tree, typename Tree::value_type value) {
  tree.add(0, value);
};
template <class Tree>
concept can_set = requires(Tree tree, typename Tree::value_type value) {
  tree.set(0, value);
};
template <class Tree>
concept can_range = requires(Tree tree) {
  tree.range(0, 1);
};

static_assert(can_add<fenwick_tree<word, maximum>> && !can_range<fenwick_tree<word, maximum>>);
static_assert(!can_set<fenwick_tree<word, maximum>> && can_set<segment_tree<word, maximum>>);
static_assert(!can_add<fenwick_tree<matrix, multiplies>> &&
              !can_add<segment_tree<matrix, multiplies>>);
static_assert(can_range<fenwick_tree<word, bit_xor>> &&
              can_range<segment_tree<matrix, multiplies>>);

// The element type is deduced after a thread limit too, and from a list.
static_assert(requires(threads limit, std::vector<word> values) {
  fenwick_tree(limit, values).add(0, 1);
  segment_tree(limit, values, maximum{}).set(0, 1);
  fenwick_tree{1, 2}.add(0, 1);
  segment_tree{1, 2}.add(0, 1);
  wide_tree(limit, values).add(0, 1);
  chunked_sums(limit, values).add(0, 1);
  range_fenwick_tree(limit, values).add(0, 1, 1);
});

// Grows a tree from three values to 70, making every call that it allows along the way.
template <class Tree, class Op>
void grow_beside_an_array(Op op) {
  using T = typename Tree::value_type;
  test::random_bits random(1);
  std::vector<T> array{T(random()), T(random()), T(random())};
  const auto fold = [&](size_t first, size_t last) {
    return std::accumulate(array.data() + first + 1, array.data() + last, array[first], op);
  };
  Tree tree(array);
  while (array.size() < 70) {
    tree.append(array.emplace_back(random()));
    const size_t i = random.below(array.size());
    if constexpr (can_set<Tree>) tree.set(i, array[i] = T(random()));
    if constexpr (can_add<Tree>) {
      const T delta(random());
      tree.add(i / 2, delta);
      array[i / 2] = op(array[i / 2], delta);
    }
    for (size_t last = 1; last <= array.size(); ++last) {
      ASSERT_TRUE(tree.prefix(last) == fold(0, last));
      if constexpr (can_range<Tree>) {
        const size_t first = random.below(last);
        ASSERT_TRUE(tree.range(first, last) == fold(first, last));
      }
    }
  }
  const auto scan = std::move(tree).into_scan();
  std::partial_sum(array.begin(), array.end(), array.begin(), op);
  EXPECT_TRUE(std::ranges::equal(scan, array));
}

TEST(Operators, FenwickTreesFollowBruteForce) {
  grow_beside_an_array<fenwick_tree<word>>(plus{});
  grow_beside_an_array<fenwick_tree<word, std::bit_xor<>>>(bit_xor{});
  grow_beside_an_array<fenwick_tree<word, maximum>>(maximum{});
  grow_beside_an_array<fenwick_tree<matrix, multiplies>>(multiplies{});
}

TEST(Operators, SegmentTreesFollowBruteForce) {
  grow_beside_an_array<segment_tree<word, maximum>>(maximum{});
  grow_beside_an_array<segment_tree<matrix, multiplies>>(multiplies{});
}

TEST(Operators, AProductRecoversFromZero) {
  fenwick_tree<double, multiplies> products{2, 0, 4};
  EXPECT_EQ(products.total(), 0);
  products.set(1, 3);
  EXPECT_EQ(products.total(), 24);
  EXPECT_EQ(products.prefix(0), 1);
}

TEST(Operators, SearchingMaximaFindsTheFirstValueAbove) {
  const std::vector<word> values{3, 1, 4, 1, 5, 9, 2};
  const segment_tree segments(values, maximum{});
  const fenwick_tree fenwick(values, maximum{});
  for (word bar = 0; bar < 11; ++bar) {
    const size_t i = std::ranges::find_if(values, [&](word v) { return v > bar; }) - values.begin();
    EXPECT_EQ(segments.upper_bound(bar), i);
    EXPECT_EQ(fenwick.upper_bound(bar), i);
  }
}

TEST(Operators, AThrowingOperatorLeavesTheTreeAsItWas) {
  const auto join = [](const std::string& a, const std::string& b) {
    if (a.size() + b.size() > 7) throw std::length_error("too long");
    return a + b;
  };
  segment_tree tree(std::vector<std::string>{"a", "b", "c", "d", "e", "f", "g"}, join);
  EXPECT_THROW(tree.set(1, "xxxxx"), std::length_error);
  EXPECT_THROW(tree.append("h"), std::length_error);
  EXPECT_EQ(tree.prefix(2), "ab");
  tree.append("");
  EXPECT_EQ(tree.total(), "abcdefg");
  EXPECT_THROW((void)tree.prefix(0), std::invalid_argument);
}

TEST(Operators, ATypeWithAConstructorIsBuiltInParallel) {
  const std::vector<std::string> values(4 * detail::sweep_grain, "x");
  const auto caller = std::this_thread::get_id();
  const auto give_up = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  std::atomic<bool> helped = false;
  const auto keep_right = [&](const std::string&, const std::string& right) {
    if (std::this_thread::get_id() != caller) helped = true;
    while (!helped && std::chrono::steady_clock::now() < give_up) std::this_thread::yield();
    return right;
  };
  EXPECT_EQ(segment_tree(threads(2), values, keep_right).total(), "x");
  EXPECT_TRUE(helped);
}

TEST(Fenwick, IsBrentKungAfterItsFirstPhase) {
  for (const size_t n : {0, 1, 2, 3, 16, 100, 2047, 2048, 2049, 6144, 6145, 200001}) {
    SCOPED_TRACE(n);
    const auto values = test::random_values<word>(n, n);
    const network net("brent-kung", n);
    std::vector<word> wires = values;
    const auto run_phase = [&](network::sweep phase) {
      for (size_t level = 0; level < net.levels(); ++level) {
        if (net.sweep_of(level) != phase) continue;
        for (const network::step& s : net.steps(level)) wires[s.wire] += wires[s.left];
      }
    };
    fenwick_tree<word> built(threads(3), values);
    fenwick_tree<word> added(n);
    for (size_t i = 0; i < n; ++i) added.add(i, values[i]);

    run_phase(network::sweep::up);
    EXPECT_TRUE(test::same_bits(built.nodes(), wires));
    EXPECT_TRUE(test::same_bits(added.nodes(), wires));
    run_phase(network::sweep::down);
    const word* memory = built.nodes().data();
    const auto scan = std::move(built).into_scan(threads(3));
    EXPECT_TRUE(test::same_bits(scan, wires));
    EXPECT_EQ(scan.data(), memory);
  }
}

TEST(RangeFenwick, FollowsBruteForce) {
  test::random_bits random(2);
  for (const size_t n : {1, 2, 16, 77}) {
    auto array = test::random_values<word>(n, n);
    range_fenwick_tree<std::int64_t> tree(test::random_values<std::int64_t>(n, n));
    for (int round = 0; round < 300; ++round) {
      const word delta = random();
      size_t last = random.below(n + 1);
      size_t first = random.below(last + 1);
      tree.add(first, last, static_cast<std::int64_t>(delta));
      for (size_t i = first; i < last; ++i) array[i] += delta;
      if (round % 5 == 0) tree.set(delta % n, static_cast<std::int64_t>(array[delta % n] = delta));
      last = random.below(n + 1);
      first = random.below(last + 1);
      ASSERT_EQ(static_cast<word>(tree.range(first, last)),
                std::accumulate(array.data() + first, array.data() + last, word{0}));
    }
    EXPECT_THROW(tree.add(0, n + 1, 1), std::out_of_range);
  }
}

template <class T>
void follow_a_plain_grid(const std::array<size_t, 3>& shape) {
  using point = std::array<size_t, 3>;
  test::random_bits random(3);
  std::vector<T> cells(shape[0] * shape[1] * shape[2]);
  const auto point_of = [&](size_t cell) {
    return point{cell / shape[2] / shape[1], cell / shape[2] % shape[1], cell % shape[2]};
  };
  const auto small = [&] { return static_cast<T>(random.below(19)) - 9; };
  std::ranges::generate(cells, small);
  fenwick_grid<T, 3> grid(shape, cells);
  for (int round = 0; round < 300; ++round) {
    const size_t changed = random.below(cells.size());
    const T value = small();
    round % 2 == 0 ? grid.add(point_of(changed), value) : grid.set(point_of(changed), value);
    cells[changed] = round % 2 == 0 ? cells[changed] + value : value;
    point first;
    point last;
    for (size_t axis = 0; axis < 3; ++axis) {
      last[axis] = 1 + random.below(shape[axis]);
      first[axis] = random.below(last[axis] + (round % 8 == 0 ? 1 : 0));
    }
    T sum = 0;
    for (size_t cell = 0; cell < cells.size(); ++cell) {
      const point at = point_of(cell);
      const auto inside = [&](size_t axis) {
        return first[axis] <= at[axis] && at[axis] < last[axis];
      };
      if (inside(0) && inside(1) && inside(2)) sum += cells[cell];
    }
    ASSERT_EQ(grid.range(first, last), sum);
    ASSERT_EQ(grid.get(point_of(changed)), cells[changed]);
  }
}

TEST(Grid, FollowsBruteForce) {
  for (const std::array<size_t, 3> shape : {std::array<size_t, 3>{1, 1, 1}, {5, 1, 8}, {4, 7, 6}}) {
    follow_a_plain_grid<int>(shape);
    follow_a_plain_grid<double>(shape);
  }
}

TEST(Grid, FloatsNeitherDriftNorCancel) {
  fenwick_grid<double, 3> grid({2, 3, 3});
  grid.set({1, 2, 2}, 0.1);
  grid.set({0, 0, 0}, 1e30);
  EXPECT_EQ(grid.range({1, 1, 1}, {2, 3, 3}), 0.1);
  grid.set({0, 0, 0}, 0);
  EXPECT_EQ(grid.total(), 0.1);
}

TEST(Grid, RefusesWhatDoesNotFit) {
  using grid = fenwick_grid<int, 3>;
  EXPECT_THROW(grid({2, 3, 4}).add({0, 3, 0}, 1), std::out_of_range);
  EXPECT_THROW((void)grid({2, 3, 4}).prefix({2, 3, 5}), std::out_of_range);
  EXPECT_THROW(grid({2, 3, 4}, std::vector<int>(23)), std::invalid_argument);
  EXPECT_THROW(grid({size_t{1} << 32, size_t{1} << 32, 1}), std::length_error);
  EXPECT_EQ(grid({3, 0, 2}, std::vector<int>()).total(), 0);
}

}  // namespace
}  // namespace upsweep
