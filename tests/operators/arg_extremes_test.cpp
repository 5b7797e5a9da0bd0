// Running argmax and argmin, against the plain loop.
#include <upsweep/scan/scan.hpp>

#include "scan/reference.hpp"
#include "support/support.hpp"

namespace upsweep::test {
namespace {

using indices = std::vector<std::int64_t>;

template <class T, class Op>
indices running(const std::vector<T>& x, Op op) {
  indices y(x.size());
  upsweep::inclusive_scan(threads(3), x, y, op);
  return y;
}

TEST(ArgExtremes, GiveTheFirstIndexOfEachExtreme) {
  random_bits random(1);
  std::vector<int> x(long_enough);
  for (std::size_t i = 0; i < x.size(); ++i) {  // many ties, and new extremes to the end
    x[i] = static_cast<int>(random.below(i / 1000 * 2 + 1) - i / 1000);
  }
  indices highs(x.size()), lows(x.size());
  for (std::int64_t i = 1; i < std::ssize(x); ++i) {
    highs[i] = x[i] > x[highs[i - 1]] ? i : highs[i - 1];
    lows[i] = x[i] < x[lows[i - 1]] ? i : lows[i - 1];
  }
  EXPECT_TRUE(same_bits(running(x, argmax{}), highs));
  EXPECT_TRUE(same_bits(running(x, argmin{}), lows));
  EXPECT_EQ(reduce(x, argmax{}), highs.back());
}

TEST(ArgExtremes, TheFirstNanWinsAndZerosTie) {
  const std::vector<double> x{-HUGE_VAL, -0.0, 0.0, 1, NAN, HUGE_VAL, NAN};
  EXPECT_EQ(running(x, argmax{}), (indices{0, 1, 1, 3, 4, 4, 4}));
  EXPECT_EQ(running(x, argmin{}), (indices{0, 0, 0, 0, 4, 4, 4}));
  EXPECT_EQ(running(x, skip_nan(argmax{})), (indices{0, 1, 1, 3, 3, 5, 5}));
  EXPECT_EQ(running(std::vector<float>{NAN, -INFINITY}, skip_nan(argmax{})), (indices{-1, 1}));
}

TEST(ArgExtremes, TakeAnyOrderedTypeAndGiveValuesToo) {
  const std::vector<std::string> words{"m", "a", "z", "z"};
  EXPECT_EQ(running(words, argmax{}), (indices{0, 0, 2, 2}));

  std::vector<indexed<int>> both(3);
  upsweep::exclusive_scan(std::vector{4, 9, 1}, both, indexed<int>{5, -1}, argmax{});
  EXPECT_EQ(both, (std::vector<indexed<int>>{{5, -1}, {5, -1}, {9, 1}}));
  EXPECT_EQ(reduce(std::vector<int>(), argmin{}), -1);
}

}  // namespace
}  // namespace upsweep::test
