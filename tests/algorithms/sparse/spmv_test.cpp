#include <upsweep/algorithms/spmv.hpp>

#include <gtest/gtest.h>

#include <Eigen/SparseCore>
#include <array>
#include <cmath>
#include <deque>
#include <numeric>
#include <string>
#include <thread>

#include "support/support.hpp"

namespace upsweep::test {
namespace {

template <class T>
std::vector<T> random_scalars(std::size_t n, std::uint64_t seed) {
  if constexpr (std::is_floating_point_v<T>) {
    return random_values<T>(n, seed);
  } else {
    const auto parts = random_values<typename T::value_type>(2 * n, seed);
    std::vector<T> values(n);
    for (std::size_t i = 0; i < n; ++i) values[i] = {parts[2 * i], parts[2 * i + 1]};
    return values;
  }
}

/// Empty rows first, last and in runs; every edge length; and rows that threads must split.
template <class T, class Offset, class Column>
struct ragged_matrix {
  static constexpr std::size_t width = 1000;

  ragged_matrix() {
    random_bits random(1);
    const auto add_row = [&](std::size_t length) {
      for (; length > 0; --length) columns.push_back(static_cast<Column>(random.below(width)));
      starts.push_back(static_cast<Offset>(columns.size()));
    };
    for (const std::size_t length : {0, 31, 32, 33, 29999, 30000, 30001, 90001, 0}) {
      for (int k = 0; k < 2; ++k) add_row(length);
      for (int k = 0; k < 2000 && length > 0; ++k) add_row(random.below(9));
    }
    values = random_scalars<T>(columns.size(), 2);
  }

  std::vector<Offset> starts{0};
  std::vector<Column> columns;
  std::vector<T> values;
};

template <class T, class Offset, class Column>
void expect_accurate_and_repeatable(double tolerance, std::size_t empty_rows = 0) {
  using wide = std::complex<long double>;
  ragged_matrix<T, Offset, Column> a;
  a.starts.insert(a.starts.end(), empty_rows, Offset{a.starts.back()});
  const std::size_t rows = a.starts.size() - 1;
  const auto x = random_scalars<T>(a.width, 3);
  const auto factors = random_scalars<T>(2, 4);
  for (const auto& [alpha, beta] : {std::pair(T(1), T(0)), std::pair(factors[0], factors[1]),
                                    std::pair(T(2), T(0)), std::pair(T(1), T(1))}) {
    const auto before = beta == T(0) ? std::vector<T>(rows, T(NAN)) : random_scalars<T>(rows, 5);
    std::vector<T> y = before;
    spmv(threads(1), a.starts, a.columns, a.values, x, y, alpha, beta);
    for (std::size_t row = 0; row < rows; ++row) {
      wide exact = beta == T(0) ? wide(0) : wide(beta) * wide(before[row]);
      long double size = std::abs(exact);
      for (auto k = a.starts[row]; k < a.starts[row + 1]; ++k) {
        const wide term = wide(alpha) * wide(a.values[k]) * wide(x[a.columns[k]]);
        exact += term;
        size += std::abs(term.real()) + std::abs(term.imag());
      }
      ASSERT_LE(std::abs(wide(y[row]) - exact), tolerance * size) << "row " << row;
    }
    for (const int team : {2, 3, 8}) {
      std::vector<T> again = before;
      spmv(threads(team), a.starts, a.columns, a.values, x, again, alpha, beta);
      EXPECT_TRUE(same_bits(again, y));
    }
  }
}

TEST(Sparse, AgreesWithLongDoubleAndRepeatsItsBitsAtAnyThreadCount) {
  expect_accurate_and_repeatable<float, std::uint32_t, std::int64_t>(5e-7);
  expect_accurate_and_repeatable<double, int, int>(1e-15);
  expect_accurate_and_repeatable<double, int, int>(1e-15, 50000);  // short rows, on average
  expect_accurate_and_repeatable<std::complex<float>, std::int64_t, int>(5e-7);
  expect_accurate_and_repeatable<std::complex<double>, std::size_t, std::size_t>(1e-15);
}

TEST(Sparse, SpecialsStayInTheirRowOfAnyContainer) {
  const std::deque<short> starts{0, 0, 2, 3, 3}, columns{0, 1, 0};
  const std::deque<double> values{1, 0, 2}, x{4, INFINITY};
  std::deque<double> y(4, 7);
  spmv(starts, columns, values, x, y);
  EXPECT_TRUE(same_bits(std::vector(y.begin(), y.end()), std::vector<double>{0, NAN, 8, 0}));
}

std::string sparse_refusal(const std::vector<int>& starts, const std::vector<int>& columns,
                           std::size_t width, std::vector<double>& y) {
  try {
    spmv(starts, columns, std::vector<double>(3, 1), std::vector<double>(width, 1), y);
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "no error";
}

TEST(Sparse, BadOffsetsAndSizesAreRefusedBeforeAnythingIsWritten) {
  std::vector<double> y{7, 7};
  EXPECT_EQ(sparse_refusal({0, 9, 3}, {0, 1, 1}, 2, y),
            "upsweep: the row offsets must rise from 0 to 3, but entry 1 is 9");
  for (const std::vector<int>& starts :
       {std::vector{0, -1, 3}, {1, 2, 3}, {0, 1, 4}, {0, 1, 2}, {0, 3}, {0, 1, 2, 3}, {}}) {
    EXPECT_NE(sparse_refusal(starts, {0, 1, 1}, 2, y), "no error");
  }
  EXPECT_NE(sparse_refusal({0, 1, 3}, {0, 1}, 2, y), "no error");
  EXPECT_THROW(spmv(std::vector{0, 1, 2}, std::vector{0, 1}, std::vector{1., 2.}, y, y),
               std::invalid_argument);
  EXPECT_EQ(y, (std::vector<double>{7, 7}));
}

TEST(Sparse, ColumnOutOfRangeIsAnErrorWhereverItIs) {
  std::vector<double> y(2);
  EXPECT_EQ(sparse_refusal({0, 1, 3}, {0, 1, -1}, 2, y),
            "upsweep: entry 2 of the matrix is in column -1, but x has 2 elements");
  EXPECT_NE(sparse_refusal({0, 1, 3}, {0, 0, 0}, 0, y), "no error");

  EXPECT_EQ(y, std::vector<double>(2));
}

TEST(Sparse, ABadColumnLeavesYAsItWas) {
  ragged_matrix<double, int, int> a;
  const std::vector<double> x(a.width, 1);
  for (const std::size_t empty_rows : {0, 100000}) {  // long rows on average, then short ones
    a.starts.insert(a.starts.end(), empty_rows, int{a.starts.back()});
    const auto before = random_values<double>(a.starts.size() - 1, 6);
    std::vector<double> y = before;
    for (std::size_t k = a.columns.size() - 1; k < a.columns.size(); k -= a.columns.size() / 41) {
      const int column = std::exchange(a.columns[k], k % 2 == 0 ? int{a.width} : INT32_MIN);
      EXPECT_THROW(spmv(threads(3), a.starts, a.columns, a.values, x, y, 1, k % 3),
                   std::invalid_argument);
      ASSERT_TRUE(same_bits(y, before));
      a.columns[k] = column;
    }
  }
}

template <class T>
void expect_large_products_whole_or_undone(int rows) {
  std::vector<int> starts(rows + 1), columns(rows);
  std::iota(starts.begin(), starts.end(), 0);
  const std::vector<T> values(rows, 3), x{2};
  std::vector<T> before(rows);
  for (int row = 0; row < rows; ++row) before[row] = static_cast<float>(row);
  std::vector<T> y = before;
  for (const int bad : {0, rows / 3, rows - 1}) {
    columns[bad] = 1;
    for (const int beta : {0, 1}) {
      EXPECT_THROW(spmv(threads(1 + bad % 3), starts, columns, values, x, y, 1, beta),
                   std::invalid_argument);
      ASSERT_TRUE(y == before) << rows << " rows, fault in " << bad << ", beta " << beta;
    }
    columns[bad] = 0;
  }
  spmv(starts, columns, values, x, y);
  EXPECT_EQ(std::ranges::count(y, T(6)), rows);
}

TEST(Sparse, ABadColumnLeavesALargeYAsItWas) {
  expect_large_products_whole_or_undone<float>(1100001);
  // The buffer that is kept is too small for the first of these, and two calls want it at once.
  std::thread other(expect_large_products_whole_or_undone<std::complex<double>>, 400003);
  expect_large_products_whole_or_undone<double>(300001);
  other.join();
}

TEST(Sparse, AlphaAndBetaKeepTheirPrecision) {
  const std::vector<float> one{1};
  std::vector<float> y{1};
  spmv(std::vector{0, 1}, std::vector{0}, one, one, y, 1 + 0x1p-40, -1);
  EXPECT_EQ(y[0], 0x1p-40F);
  EXPECT_THROW(spmv(std::vector{0, 1}, std::vector{0}, one, one, y, (1L << 53) + 1),
               std::invalid_argument);
}

TEST(Sparse, EigenMatricesPlugInCompressedOrNot) {
  Eigen::SparseMatrix<double, Eigen::RowMajor> a(3, 2);
  a.reserve(std::vector<int>{2, 2, 2});
  a.insert(0, 1) = 2;
  a.insert(2, 0) = 3;
  a.insert(2, 1) = 4;
  const Eigen::Vector2d x(10, 1);
  for (const bool compressed : {false, true}) {
    if (compressed) a.makeCompressed();
    ASSERT_EQ(a.isCompressed(), compressed);
    Eigen::VectorXd y = Eigen::VectorXd::Ones(3);
    spmv(a, x, y);
    EXPECT_EQ(std::vector(y.data(), y.data() + 3), (std::vector<double>{2, 0, 34}));
    spmv(threads(2), a.middleRows(1, 2), x, y.head(2), 2, -1);
    EXPECT_EQ(std::vector(y.data(), y.data() + 3), (std::vector<double>{-2, 68, 34}));
    EXPECT_THROW(spmv(a, std::vector<double>(3), y), std::invalid_argument);
  }
}

TEST(Sparse, EigenSparseVectorIsAMatrixOfOneRow) {
  Eigen::SparseVector<double, Eigen::RowMajor> row(2);
  std::vector<double> y{7};
  spmv(row, std::vector<double>{10, 2}, y);
  EXPECT_EQ(y[0], 0);
  row.insert(1) = 3;
  spmv(row, std::vector<double>{10, 2}, y);
  EXPECT_EQ(y[0], 6);
}

template <class T>
void expect_wrapping() {
  const std::vector<int> starts{0, 0, 5, 37, 70, 134, 300, 100'000};
  const auto values = random_values<T>(starts.back(), 1);
  const auto x = random_values<T>(256, 2);
  const auto columns = random_values<std::uint8_t>(values.size(), 3);
  std::vector<T> y{1, 2, 3, 4, 5, 6, 7}, expected = y;
  for (std::size_t row = 0; row < y.size(); ++row) {
    std::uint64_t sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; ++k)
      sum += static_cast<std::uint64_t>(values[k]) * x[columns[k]];
    expected[row] = static_cast<T>(3 * sum - y[row]);
  }
  spmv(threads(3), starts, columns, values, x, y, 3, static_cast<T>(-1));
  EXPECT_EQ(y, expected);
}

TEST(Spmv, IntegersWrapLikeThePlainLoop) {
  expect_wrapping<std::int64_t>();
  expect_wrapping<std::int32_t>();
  expect_wrapping<std::int16_t>();
  expect_wrapping<std::uint8_t>();
}

TEST(Spmv, BoolsTellWhichRowsReachAColumn) {
  const std::vector<int> starts{0, 0, 5, 37, 70, 134, 300, 100'000};
  static std::array<bool, 100'000> values;
  const auto columns = random_values<std::uint8_t>(values.size(), 1);
  for (std::size_t k = 0; k < values.size(); ++k) values[k] = k % 3 != 0;
  for (std::size_t column = 0; column < 256; column += 5) {
    std::array<bool, 256> x{};
    x[column] = true;
    const bool keeps = column % 2 == 0;
    std::array y{true, false, false, false, false, false, false}, expected = y;
    for (std::size_t row = 0; row < y.size(); ++row) {
      expected[row] = keeps && y[row];
      for (int k = starts[row]; k < starts[row + 1]; ++k)
        expected[row] |= values[k] && x[columns[k]];
    }
    spmv(threads(3), starts, columns, values, x, y, true, keeps);
    EXPECT_EQ(y, expected) << column;
  }
}

}  // namespace
}  // namespace upsweep::test
