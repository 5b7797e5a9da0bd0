// An exclusive scan with no `init` is the inclusive one shifted. The identity is its first output,
// but must join no other: 0 + -0 is 0, and (1 + 0i) * (inf + 0i) has a NaN.
#include <span>

#include <upsweep/scan/axis.hpp>
#include <upsweep/scan/segmented.hpp>

#include "scan/reference.hpp"
#include "support/support.hpp"

namespace upsweep::test {
namespace {

template <class T>
auto parts_of(const std::vector<T>& values) {
  return std::span(reinterpret_cast<const double*>(values.data()),
                   values.size() * sizeof(T) / sizeof(double));
}

template <class T, class Op>
void expect_shifted(T first, T other, Op op) {
  constexpr std::size_t lanes = 9;
  const T* const no_init = nullptr;
  for (const std::size_t n : {2, 40, 5000}) {
    std::vector<T> lane(n, other);
    lane[0] = first;
    const auto expected = shifted(in_order(lane, op), traits_of<Op, T>::identity());
    std::vector<T> rows, columns, expected_rows, expected_columns;
    std::vector<std::size_t> starts{0};
    for (std::size_t i = 0; i < lanes * n; ++i) {
      rows.push_back(lane[i % n]);
      columns.push_back(lane[i / lanes]);
      expected_rows.push_back(expected[i % n]);
      expected_columns.push_back(expected[i / lanes]);
      if (i % n == n - 1) starts.push_back(i + 1);
    }
    for_each_isa([&] {
      std::vector<T> y(n);
      scanner<T, Op> stream;
      stream.exclusive(std::span(lane).first(1), std::span(y).first(1));
      stream.exclusive(std::span(lane).subspan(1), std::span(y).subspan(1));
      EXPECT_TRUE(same_bits(parts_of(y), parts_of(expected))) << "streamed";

      y.assign(lanes * n, other);
      const detail::segment_table table(threads(), {starts.data(), starts.size()}, y.size(), "");
      detail::run_segments<false>(threads(), table, rows, y, op, no_init, true);
      EXPECT_TRUE(same_bits(parts_of(y), parts_of(expected_rows))) << "segments";

      y.assign(lanes * n, other);
      detail::scan_axis(threads(), strided(rows.data(), {lanes, n}), strided(y.data(), {lanes, n}),
                        axis(1), op, no_init, true);
      EXPECT_TRUE(same_bits(parts_of(y), parts_of(expected_rows))) << "rows";
      detail::scan_axis(threads(), strided(columns.data(), {n, lanes}),
                        strided(y.data(), {n, lanes}), axis(0), op, no_init, true);
      EXPECT_TRUE(same_bits(parts_of(y), parts_of(expected_columns))) << "columns";
    });
  }
}

TEST(Shifted, SumsKeepNegativeZeros) {
  expect_shifted(-0.0, 1.0, plus{});
  expect_shifted(-0.0, -0.0, plus{});
}

TEST(Shifted, ComplexProductsKeepAnInfinity) {
  expect_shifted<std::complex<double>>({INFINITY, 0}, {1, 1}, multiplies{});
}

}  // namespace
}  // namespace upsweep::test
