// The kernels that scan columns side by side, against each column in the scalar order.
#include <cmath>
#include <complex>
#include <optional>

#include <upsweep/scan/axis.hpp>

#include "scan/reference.hpp"
#include "support/caller.hpp"
#include "support/support.hpp"

namespace upsweep::test {
namespace {

/// A call along the middle axis of (sheets, rows, width).
struct columns {
  std::size_t sheets, rows, width;
  std::size_t gap = 0;  // after each row, and again after each sheet
  bool has_init = false, exclusive = false, in_place = false, flipped = false;

  [[nodiscard]] std::size_t row() const { return width + gap; }
  [[nodiscard]] std::size_t sheet() const { return rows * row() + gap; }
  [[nodiscard]] std::size_t size() const { return sheets * sheet() + 1; }

  /// The first element is left out, so that the rows start off a vector's alignment.
  template <class T>
  strided<T> view(T* data) const {
    const strided all(data + 1, {sheets, rows, width},
                      {std::ptrdiff_t(sheet()), std::ptrdiff_t(row()), 1});
    return flipped ? all.flipped(1) : all;
  }

  columns with_options(std::uint64_t bits) {
    gap = bits % 3 == 0 ? 3 : 0;
    has_init = (bits & 16) != 0;
    exclusive = has_init && (bits & 32) != 0;
    in_place = (bits & 64) != 0;
    flipped = (bits & 384) == 0;
    return *this;
  }
};

/// Also checks that nothing is written between the elements.
template <class T, class In, class Op>
void check_columns(const columns& c, const std::vector<In>& x, Op op, T init) {
  const std::vector<T> before(x.begin(), x.end());
  std::vector<T> expected = before;
  const strided<T> all = c.view(expected.data());
  std::vector<T> slice(c.rows);
  for (std::size_t k = 0; k < c.sheets * c.width; ++k) {
    T* const top = all.data() + k / c.width * c.sheet() + k % c.width;
    const auto at = [&](std::size_t i) -> T& { return top[std::ptrdiff_t(i) * all.strides()[1]]; };
    for (std::size_t i = 0; i < c.rows; ++i) slice[i] = at(i);
    slice = in_order(slice, op, c.has_init ? std::optional(init) : std::nullopt);
    if (c.exclusive) slice = shifted(slice, init);
    for (std::size_t i = 0; i < c.rows; ++i) at(i) = slice[i];
  }
  for_each_isa([&] {
    std::vector<T> y = before;
    const In* from = x.data();
    if constexpr (std::same_as<In, T>) from = c.in_place ? y.data() : from;
    detail::scan_axis(threads(2), c.view(from), c.view(y.data()), axis(1), op,
                      c.has_init ? &init : nullptr, c.exclusive);
    ASSERT_TRUE(same_bits(y, expected))
        << c.sheets << " x " << c.rows << " x " << c.width << ", gap " << c.gap << ", options "
        << c.has_init << c.exclusive << c.in_place << c.flipped;
  });
}

/// Every ragged edge of a stripe and of a band. `draw(n, seed)` gives the inputs.
template <class T, class Op, class Draw>
void check_edges(Op op, T init, const Draw& draw) {
  random_bits random(1);
  for (const std::size_t width : {2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 15, 16, 17, 33, 45, 264, 531}) {
    for (const std::size_t rows : {1, 2, 3, 4, 5, 8, 11, 16, 17, 38, 600}) {
      if (rows * width > 30000) continue;
      const columns c = columns{1 + 2 * random.below(2), rows, width}.with_options(random());
      check_columns(c, draw(c.size(), random()), op, init);
    }
  }
}

template <class T>
auto uniform(double low = -1, double high = 1) {
  return [=](std::size_t n, std::uint64_t seed) { return random_values<T>(n, seed, low, high); };
}

/// From about one in three to one in thousands is special, or else up to 2^range from one.
template <class T>
auto with_specials(int range) {
  return [=](std::size_t n, std::uint64_t seed) {
    using limits = std::numeric_limits<T>;
    const T specials[] = {0,
                          -T(0),
                          limits::infinity(),
                          -limits::infinity(),
                          limits::quiet_NaN(),
                          limits::denorm_min(),
                          limits::max()};
    std::vector<T> x = random_values<T>(n, seed, -2, 2);
    random_bits random(seed);
    const std::size_t rarity = std::size_t{3} << random.below(10);
    for (T& value : x) {
      if (random.below(rarity) > 0) continue;
      value = random.below(4) == 0 ? specials[random.below(std::size(specials))]
                                   : std::ldexp(value, int(random.below(2 * range)) - range);
    }
    return x;
  };
}

template <class Draw>
auto in_pairs(Draw draw) {
  return [=](std::size_t n, std::uint64_t seed) {
    const auto parts = draw(2 * n, seed);
    std::vector<std::complex<typename decltype(parts)::value_type>> x(n);
    for (std::size_t i = 0; i < n; ++i) x[i] = {parts[i], parts[n + i]};
    return x;
  };
}

TEST(Columns, ExactOperators) {
  check_edges(plus{}, 3, uniform<int>());
  check_edges(plus{}, std::int64_t{3}, uniform<std::int8_t>());
  check_edges(multiplies{}, std::uint64_t{3}, uniform<std::uint64_t>());
  check_edges(maximum{}, -0.0F, with_specials<float>(9));
  check_edges(maximum{}, -0.0, with_specials<double>(9));
  check_edges(minimum{}, 0.0, with_specials<double>(9));
}

TEST(Columns, Sums) {
  check_edges(plus{}, 0.1F, uniform<float>());
  check_edges(plus{}, 0.0, with_specials<double>(9));
  check_edges(plus{}, std::complex(0.1F, 7.0F), in_pairs(uniform<float>()));
}

TEST(Columns, ProductsInAndOutOfRange) {
  check_edges(multiplies{}, 0.3F, with_specials<float>(126));
  check_edges(multiplies{}, 0.3, with_specials<float>(126));
  check_edges(multiplies{}, 0.3, with_specials<double>(1022));
  check_edges(multiplies{}, 1e-310, with_specials<double>(140));
  check_edges(multiplies{}, 1e300, uniform<double>(1e-12, 2e-12));
  for (const int range : {70, 1022}) {
    check_edges(multiplies{}, std::complex(0.3, 0.9), in_pairs(with_specials<double>(range)));
  }
}

TEST(Columns, AProductThatLeavesTheRangeOnlyWithinABlock) {
  const columns c{1, 32, 9};
  auto x = random_values<double>(c.size(), 1, 1, 1.1);
  for (std::size_t i = 1; i < x.size(); ++i) {
    const std::size_t row = (i - 1) / c.width;
    x[i] = std::ldexp(x[i], row < 16 ? 31 : row < 24 ? -62 : row < 28 ? -124 : -30);
  }
  check_columns(c, x, multiplies{}, 1.0);
}

TEST(Columns, ASmallSheetThatLeavesTheRangeAfterOthers) {
  // Only the last sheet's products underflow, and they come back.
  for (const bool in_place : {false, true}) {
    const columns c{.sheets = 3, .rows = 32, .width = 9, .in_place = in_place};
    auto x = random_values<float>(c.size(), 1, 1, 1.1);
    for (std::size_t i = 0; i < c.sheet(); ++i) {
      float& factor = x[1 + 2 * c.sheet() + i];
      factor = std::ldexp(factor, i < c.sheet() / 2 ? -120 : 120);
    }
    check_columns(c, x, multiplies{}, 1.0F);
  }
}

TEST(Columns, LogSumExp) { check_edges(log_sum_exp{}, 0.3, with_specials<double>(11)); }

TEST(Columns, AcrossTilesAndGroups) {
  for (const bool has_init : {false, true}) {
    const columns c{1, 2 * order::group_size + 2 * order::tile_size + 5, 2, 0, has_init};
    check_columns(c, random_values<float>(c.size(), 1), plus{}, 0.1F);
    const columns wide{1, order::group_size + order::tile_size + 5, 8, 0, has_init};
    check_columns(wide, random_values<double>(wide.size(), 2), log_sum_exp{}, 0.1);
    // These leave the unscaled range never, and only after a group.
    check_columns(c, random_values<double>(c.size(), 3, 0.999, 1.001), multiplies{}, 0.1);
    check_columns(c, random_values<float>(c.size(), 4, 1, 1.0003), multiplies{}, 0.1);
  }
}

TEST(Columns, TheLastLengthWithinATileAndTheFirstBeyond) {
  for (const std::size_t rows : {order::tile_size, order::tile_size + 1}) {
    const columns c{1, rows, 19};
    check_columns(c, random_values<float>(c.size(), 1), plus{}, 0.1F);
    check_columns(c, random_values<double>(c.size(), 2, 1, 1.05), multiplies{}, 0.1);
  }
}

TEST(Columns, OutputsThatBypassTheCache) {
  columns c{1, 1030, 4096};
  const auto x = random_values<float>(c.size(), 1, 0.99, 1.01);
  check_columns(c, x, multiplies{}, 0.5F);
  c.has_init = c.exclusive = true;
  check_columns(c, x, plus{}, 0.5F);
  c.rows /= 2;
  check_columns(c, random_values<std::int8_t>(c.size(), 2), plus{}, std::int64_t{3});
}

TEST(Columns, OutputsThatAreStreamedFromABuffer) {
  const auto x = random_values<float>(4'300'000, 1, 0.99, 1.01);
  check_columns({.sheets = 1, .rows = 93'300, .width = 45, .flipped = true}, x, plus{}, 0.5F);
  check_columns({1, 3'990, 1'055, 3, true, true}, x, multiplies{}, 0.5F);
  check_columns({13'800, 9, 17, 0, true, true}, random_values<double>(2'200'000, 2), plus{}, 0.5);
}

TEST(Columns, AStackOf32KiBIsEnough) {
  const columns c{2, 40, 9};
  const std::vector x(c.size(), 0.0F);
  std::vector<float> y(c.size());
  on_a_small_stack([&] {
    detail::scan_axis(threads(1), c.view(x.data()), c.view(y.data()), axis(1), log_sum_exp{},
                      detail::no_init<float>, false);
  });
  EXPECT_FLOAT_EQ(y.back(), std::log(40.0F));
}

}  // namespace
}  // namespace upsweep::test
