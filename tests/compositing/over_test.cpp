// Porter and Duff's over, in each kind of algorithm, against arithmetic written out here.
#include <cmath>
#include <vector>

#include <upsweep/collectives/combiner.hpp>
#include <upsweep/networks.hpp>
#include <upsweep/trees.hpp>
#include <upsweep/upsweep.hpp>

#include "compositing/byte_pairs.hpp"
#include "support/support.hpp"

namespace upsweep {
namespace {

static_assert(over{}(rgba32f{0.5, 0, 0, 0.5}, rgba32f{0, 0, 1, 1}) == rgba32f{0.5, 0, 0.5, 1});
static_assert(over{}(rgba8{128, 0, 0, 128}, rgba8{0, 0, 255, 255}) == rgba8{128, 0, 127, 255});
static_assert(traits_of<over, rgba8>::identity() == rgba8{0, 0, 0, 0});
static_assert(!commutative_on<over, rgba8> && !exact_on<over, rgba8> && !exact_on<over, rgba32f>);
static_assert(!operator_on<over, float>);

TEST(Over, RoundsEveryPairOfBytesToNearestAndSaturates) {
  const test::byte_pairs pairs;
  const std::size_t n = pairs.wanted.size();
  for (std::size_t i = 0; i < n; ++i) {
    ASSERT_EQ(over{}(pairs.front[i], pairs.back[i]), pairs.wanted[i]);
  }
  test::for_each_isa([&] {
    std::vector<rgba8> out(n);
    collectives::make_combiner<rgba8>(over{}).apply(nullptr, out.data(), pairs.front.data(),
                                                    pairs.back.data(), n);
    EXPECT_TRUE(out == pairs.wanted);
  });
}

/// Half-clear layers, red where i is a multiple of 3 and green elsewhere. Nothing rounds.
class OverLayers : public testing::Test {
 protected:
  OverLayers() {
    rgba32f seen{};
    for (int i = 0; i < 16; ++i) {
      layers.push_back(i % 3 == 0 ? rgba32f{0.5, 0, 0, 0.5} : rgba32f{0, 0.5, 0, 0.5});
      (i % 3 == 0 ? seen.r : seen.g) += std::ldexp(0.5F, -i);
      seen.a = 1 - std::ldexp(0.5F, -i);
      prefixes.push_back(seen);
    }
  }

  std::vector<rgba32f> layers, prefixes;
};

TEST_F(OverLayers, AScanShowsWhatIsSeenDownToEachLayer) {
  std::vector<rgba32f> seen(layers.size());
  upsweep::inclusive_scan(layers, seen, over{});
  EXPECT_EQ(seen, prefixes);
  EXPECT_EQ(upsweep::reduce(layers, over{}), prefixes.back());
}

TEST_F(OverLayers, ATreeKeepsTheirOrder) {
  const segment_tree<rgba32f, over> tree(layers);
  for (std::size_t i = 0; i < layers.size(); ++i) EXPECT_EQ(tree.range(0, i + 1), prefixes[i]);
  EXPECT_EQ(tree.range(3, 3), rgba32f{});
}

TEST_F(OverLayers, ANetworkKeepsTheirOrder) {
  std::vector<rgba32f> seen(layers.size());
  run_levels(network("kogge-stone", layers.size()), layers, seen, over{});
  EXPECT_EQ(seen, prefixes);
}

}  // namespace
}  // namespace upsweep
