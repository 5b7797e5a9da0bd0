// Users' operators along an axis, where slices go side by side.
#include <string>

#include <upsweep/scan/axis.hpp>

#include "scan/reference.hpp"
#include "support/mix.hpp"
#include "support/support.hpp"

namespace upsweep::test {
namespace {

using word = std::uint64_t;

/// Composes the affine maps in the halves of two words: exact, but not commutative.
struct then {
  word operator()(word f, word g) const {
    const word scale = (g >> 32) | 1;
    return ((f >> 32) | 1) * scale << 32 | static_cast<std::uint32_t>(f * scale + g);
  }
};

/// Every form of call along the middle axis.
template <class Op>
void check_middle_axis(std::size_t outer, std::size_t length, std::size_t inner) {
  SCOPED_TRACE(testing::Message() << outer << " x " << length << " x " << inner);
  const auto x = random_values<word>(outer * length * inner, length + inner);
  const word init = 0x300000005;
  std::vector<word> plain(x.size()), from_init(x.size()), exclusive(x.size()), slice(length);
  for (std::size_t s = 0; s < outer * inner; ++s) {
    const auto at = [&](std::size_t i) { return (s / inner * length + i) * inner + s % inner; };
    for (std::size_t i = 0; i < length; ++i) slice[i] = x[at(i)];
    const auto a = in_order(slice, Op{}), b = in_order<word>(slice, Op{}, init);
    for (std::size_t i = 0; i < length; ++i) {
      plain[at(i)] = a[i];
      from_init[at(i)] = b[i];
      exclusive[at(i)] = i > 0 ? b[i - 1] : init;
    }
  }
  std::vector<word> y;
  for (const bool in_place : {false, true}) {
    const auto check = [&](const std::vector<word>& expected, const auto& scan) {
      in_place ? void(y = x) : y.assign(x.size(), 0);
      scan(strided<const word>(in_place ? y.data() : x.data(), {outer, length, inner}),
           strided<word>(y.data(), {outer, length, inner}));
      EXPECT_TRUE(same_bits(y, expected)) << in_place;
    };
    const threads team(in_place ? 1 : 3);
    check(plain, [&](auto in, auto out) { upsweep::inclusive_scan(team, in, out, axis(1), Op{}); });
    check(from_init,
          [&](auto in, auto out) { upsweep::inclusive_scan(team, in, out, axis(1), Op{}, init); });
    check(exclusive,
          [&](auto in, auto out) { upsweep::exclusive_scan(team, in, out, axis(1), init, Op{}); });
  }
}

template <class Op>
void check_shapes() {
  for (const std::size_t length : {1, 2, 4, 5, 15, 16, 17, 32, 33, 300, 4095, 4096, 4097, 8209}) {
    for (const std::size_t inner : {1, 2, 13}) check_middle_axis<Op>(3, length, inner);
  }
  check_middle_axis<Op>(1, order::group_size + order::tile_size + 21, 2);
  check_middle_axis<Op>(2, 35, 8300);
}

TEST(UserAxis, AnExactOperatorKeepsItsOperandsInOrder) { check_shapes<then>(); }

TEST(UserAxis, ARoundingOperatorKeepsItsGrouping) { check_shapes<mix>(); }

TEST(UserAxis, OneShortSliceMayHaveGaps) {
  const std::vector x{1, 0, 2, 0, 3};
  std::vector<int> y(3);
  const auto add = [](int a, int b) { return a + b; };
  upsweep::inclusive_scan(strided(x.data() + 4, {3, 1}, {-2, 1}), strided(y.data(), {3, 1}),
                          axis(0), add);
  EXPECT_EQ(y, (std::vector{3, 5, 6}));
}

TEST(UserAxis, ConcatenatesStrings) {
  std::vector<std::string> x(80, "a");
  const strided view(x.data(), {40, 2});
  upsweep::exclusive_scan(view, view, axis(0), ">", std::plus<>());
  for (std::size_t i = 0; i < x.size(); ++i) EXPECT_EQ(x[i], ">" + std::string(i / 2, 'a'));
}

}  // namespace
}  // namespace upsweep::test
