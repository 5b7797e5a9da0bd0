// Eigen's objects and mdspans along an axis, beside loops over their own subscripts.
#include <Eigen/Core>
#include <array>

#include <upsweep/algorithms/filter.hpp>
#include <upsweep/algorithms/recurrence_axis.hpp>
#include <upsweep/scan/axis.hpp>

#include "support/support.hpp"

namespace upsweep::test {
namespace {

using grid = Eigen::MatrixXd;
using row_major_grid = Eigen::Matrix<double, -1, -1, Eigen::RowMajor>;

/// Small whole numbers, whose sums are exact.
grid random_grid(int rows, int columns) {
  random_bits random(rows);
  grid all(rows, columns);
  for (int i = 0; i < all.size(); ++i) all.data()[i] = static_cast<double>(random.below(100));
  return all;
}

template <class A>
grid copy_of(const A& array) {
  grid all(array.rows(), array.cols());
  for (int i = 0; i < all.rows(); ++i) {
    for (int j = 0; j < all.cols(); ++j) all(i, j) = array.coeff(i, j);
  }
  return all;
}

/// Each element gains `a` times the result before it.
grid running(grid all, int along, double a = 1) {
  for (int i = along == 0; i < all.rows(); ++i) {
    for (int j = along == 1; j < all.cols(); ++j) {
      all(i, j) += a * all(i - (along == 0), j - (along == 1));
    }
  }
  return all;
}

template <class X, class Y>
void expect_scans(const X& x, Y&& y) {
  for (const int along : {0, 1}) {
    const grid expected = running(copy_of(x), along);
    upsweep::inclusive_scan(x, std::forward<Y>(y), axis(along));  // NOLINT(*-use-after-move)
    EXPECT_TRUE(copy_of(y) == expected) << along;
  }
}

TEST(Shaped, EigensObjectsAreScannedAsTheyAre) {
  const grid x = random_grid(7, 5);
  grid y(7, 5), large = random_grid(12, 12);
  expect_scans(x, y);
  expect_scans(x, row_major_grid(7, 5));
  expect_scans(x.transpose(), large.block(1, 2, 5, 7));
  expect_scans(x.array(), y.array());
  expect_scans(x.row(2), large.row(0).head(5));
  expect_scans(x.diagonal(), Eigen::Matrix<double, 5, 1>());
  using gaps = Eigen::Stride<-1, -1>;
  expect_scans(Eigen::Map<const grid, 0, gaps>(x.data(), 3, 2, gaps(14, 2)), grid(3, 2));
  expect_scans(grid(0, 3), grid(0, 3));

  grid expected = large;
  expected.block(2, 3, 4, 5) = running(large.block(2, 3, 4, 5), 1);
  upsweep::inclusive_scan(large.block(2, 3, 4, 5), large.block(2, 3, 4, 5), axis(-1));
  EXPECT_TRUE(large == expected);
  EXPECT_THROW(upsweep::inclusive_scan(large.topRows(3), large.middleRows(1, 3), axis(0)),
               std::invalid_argument);
  EXPECT_THROW(upsweep::inclusive_scan(x, large, axis(0)), std::invalid_argument);
  EXPECT_TRUE(large == expected);
}

TEST(Shaped, EveryCallAlongAnAxisTakesThem) {
  const grid x = random_grid(6, 3);
  grid y(6, 3);
  upsweep::exclusive_scan(x, y, axis(0), 0);
  EXPECT_TRUE(y + x == running(x, 0));
  upsweep::inclusive_scan(as_strided(x).flipped(1), as_strided(y).flipped(1), axis(1), plus{}, 0);
  EXPECT_TRUE(y.col(0) == running(x, 1).col(2));

  linear_recurrence(0.5, x, y, axis(0));
  EXPECT_TRUE(y == running(x, 0, 0.5));
  const grid twos = grid::Constant(6, 3, 2);
  linear_recurrence(twos, x, as_strided(y), axis(1), twos.col(0));
  EXPECT_EQ(y(4, 1), 2 * (2 * 2 + x(4, 0)) + x(4, 1));

  sosfilt(std::array{section<double>{1, 0, 0, 1, -0.5, 0}}, x, y, axis(0));
  EXPECT_TRUE(y == running(x, 0, 0.5));
}

/// As much of a std::mdspan of three dimensions as its specification has these calls use.
template <class T, class Reference = T&>
struct cube {
  using element_type = T;
  using reference = Reference;
  struct accessor_type {
    int spacing = 1;
    reference access(T* first, std::size_t i) const { return first[i * spacing]; }
  };

  T* data;
  std::array<int, 3> extents, strides;
  int offset = 0;
  accessor_type reader = {};
  bool has_strides = true;

  static constexpr std::size_t rank() { return 3; }
  int extent(std::size_t k) const { return extents[k]; }
  int stride(std::size_t k) const { return strides[k]; }
  bool is_strided() const { return has_strides; }
  T* const& data_handle() const { return data; }
  const accessor_type& accessor() const { return reader; }
  auto mapping() const {
    return [this](int i, int j, int k) {
      return offset + i * strides[0] + j * strides[1] + k * strides[2];
    };
  }
};

static_assert(shaped_array<cube<const int>> && !shaped_output<cube<const int>>);
static_assert(shaped_output<const cube<int>> && !shaped_array<cube<int, int>>);
static_assert(!shaped_array<std::vector<double>> && !shaped_array<decltype(grid() + grid())>);

TEST(Shaped, AnMdspanIsScannedInItsOwnLayout) {
  const auto values = random_values<double>(24, 1);
  std::vector<double> results(27);
  const cube<const double> x{values.data(), {2, 3, 4}, {12, 4, 1}};
  const cube<double> y{results.data(), {2, 3, 4}, {1, 2, 6}, 3};
  upsweep::inclusive_scan(x, y, axis(1));
  for (int i = 0; i < 2; ++i) {
    for (int k = 0; k < 4; ++k) {
      double sum = 0;
      for (int j = 0; j < 3; ++j) {
        EXPECT_EQ(results[y.mapping()(i, j, k)], sum += values[x.mapping()(i, j, k)]);
      }
    }
  }
}

TEST(Shaped, AnMdspanThatIsNotWhereItsStridesSayIsRefused) {
  std::vector<double> values(16);
  const cube<double> spaced{values.data(), {2, 2, 2}, {4, 2, 1}, 0, {2}};
  EXPECT_THROW((void)as_strided(spaced), std::invalid_argument);
  const cube<double> tiled{values.data(), {2, 2, 2}, {4, 2, 1}, 0, {}, false};
  EXPECT_THROW((void)as_strided(tiled), std::invalid_argument);
  EXPECT_EQ(as_strided(cube<double>{nullptr, {2, 0, 2}, {0, 2, 1}}).size(), 0U);
}

}  // namespace
}  // namespace upsweep::test
