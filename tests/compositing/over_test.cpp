// Porter and Duff's over, in each kind of algorithm, against arithmetic written out here.
#include <algorithm>
#include <cmath>
#include <vector>

#include <upsweep/collectives/combiner.hpp>
#include <upsweep/networks.hpp>
#include <upsweep/trees.hpp>
#include <upsweep/upsweep.hpp>

#include "support/support.hpp"

namespace upsweep {
namespace {

static_assert(over{}(rgba32f{0.5, 0, 0, 0.5}, rgba32f{0, 0, 1, 1}) == rgba32f{0.5, 0, 0.5, 1});
static_assert(over{}(rgba8{128, 0, 0, 128}, rgba8{0, 0, 255, 255}) == rgba8{128, 0, 127, 255});
static_assert(traits_of<over, rgba8>::identity() == rgba8{0, 0, 0, 0});
static_assert(!commutative_on<over, rgba8> && !exact_on<over, rgba8> && !exact_on<over, rgba32f>);
static_assert(!operator_on<over, float>);

TEST(Over, RoundsEveryPairOfBytesToNearestAndSaturates) {
  std::vector<rgba8> front, back, wanted;
  for (int i = 0; i < 65536; ++i) {
    const auto alpha = static_cast<std::uint8_t>(i >> 8), value = static_cast<std::uint8_t>(i);
    const auto under = [&](int near) {
      const long sum = near + std::lround(value * (255 - alpha) / 255.0);
      return static_cast<std::uint8_t>(std::min(sum, 255L));
    };
    front.push_back({0, 1, 200, alpha});
    back.push_back({value, value, value, value});
    wanted.push_back({under(0), under(1), under(200), under(alpha)});
    ASSERT_EQ(over{}(front.back(), back.back()), wanted.back());
  }
  test::for_each_isa([&] {
    std::vector<rgba8> out(front.size());
    collectives::make_combiner<rgba8>(over{}).apply(nullptr, out.data(), front.data(), back.data(),
                                                    out.size());
    EXPECT_TRUE(out == wanted);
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
