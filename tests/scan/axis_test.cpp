// Scans along an axis, against each slice scanned alone.
#include <string>

#include <upsweep/scan/axis.hpp>

#include "scan/reference.hpp"
#include "support/mix.hpp"
#include "support/support.hpp"

namespace upsweep::test {
namespace {

using shape_type = std::vector<std::size_t>;

/// The offset of the element that comes `flat`th in row-major order.
template <class T>
std::ptrdiff_t offset_of(const strided<T>& view, std::size_t flat) {
  std::ptrdiff_t offset = 0;
  for (std::size_t k = view.shape().size(); k-- > 0; flat /= view.shape()[k]) {
    offset += static_cast<std::ptrdiff_t>(flat % view.shape()[k]) * view.strides()[k];
  }
  return offset;
}

template <class T, class View>
std::vector<std::vector<T>> slices_of(const View& view, int along) {
  const std::size_t n = view.shape()[along];
  std::size_t inner = 1;
  for (std::size_t k = along + 1; k < view.shape().size(); ++k) inner *= view.shape()[k];
  std::vector<std::vector<T>> slices;
  for (std::size_t slice = 0; n > 0 && slice < view.size() / n; ++slice) {
    const auto* first = view.data() + offset_of(view, slice / inner * inner * n + slice % inner);
    slices.emplace_back(n);
    for (std::size_t i = 0; i < n; ++i)
      slices.back()[i] = first[std::ptrdiff_t(i) * view.strides()[along]];
  }
  return slices;
}

template <class In, class T, class Op>
void check_slices(const strided<In>& x, const strided<T>& y, int along, Op op, bool exclusive) {
  const T init = 3;
  auto expected = slices_of<T>(x, along);
  for (auto& slice : expected) {
    slice =
        exclusive ? shifted(in_order(slice, op, std::optional(init)), init) : in_order(slice, op);
  }
  if (exclusive) {
    upsweep::exclusive_scan(threads(3), x, y, axis(along), init, op);
  } else {
    upsweep::inclusive_scan(threads(3), x, y, axis(along), op);
  }
  const auto actual = slices_of<T>(y, along);
  for (std::size_t k = 0; k < actual.size(); ++k) {
    ASSERT_TRUE(same_bits(actual[k], expected[k])) << "slice " << k << " of axis " << along;
  }
}

/// A view of `room` with its dimensions in C or Fortran order, maybe spaced out and flipped.
template <class T>
strided<T> laid_out(std::vector<T>& room, const shape_type& shape, std::uint64_t style) {
  std::vector<std::ptrdiff_t> strides(shape.size());
  std::size_t span = style % 5 == 0 ? 2 : 1;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const std::size_t k = style % 3 == 0 ? i : shape.size() - 1 - i;
    strides[k] = static_cast<std::ptrdiff_t>(span);
    span = span * shape[k] + style % 2;
  }
  room = random_values<T>(span, style, 0.5, 1.5);
  const strided view(room.data(), shape, strides);
  return style % 7 < shape.size() ? view.flipped(static_cast<int>(style % 7)) : view;
}

template <class In, class T, class Op>
void check_layouts(Op op) {
  random_bits random(1);
  for_each_isa([&] {
    for (int trial = 0; trial < 60; ++trial) {
      shape_type shape(1 + random.below(3));
      for (std::size_t& size : shape) size = random.below(shape.size() == 3 ? 24 : 330);
      std::vector<In> in;
      std::vector<T> out;
      const std::uint64_t style = random();
      const auto x = laid_out(in, shape, style);
      const auto y = laid_out(out, shape, trial % 3 == 0 ? random() : style);
      const auto along = static_cast<int>(random.below(shape.size()));
      check_slices(x, y, along, op, trial % 2 == 0);
      if constexpr (std::same_as<In, T>) check_slices(x, x, along, op, trial % 4 < 2);
    }
  });
}

TEST(Axis, AnyLayout) {
  check_layouts<float, float>(plus{});
  check_layouts<std::int32_t, std::int64_t>(plus{});
  check_layouts<double, double>(maximum{});
  check_layouts<float, float>(multiplies{});
  check_layouts<std::uint64_t, std::uint64_t>(mix{});
}

TEST(Axis, LongSlicesAndOutputsThatBypassTheCache) {
  const auto in = random_values<float>(17 * (order::group_size + 4200), 2);
  std::vector<float> out(in.size() + 1);
  bool exclusive = false;
  for (const shape_type& shape :
       {shape_type{order::group_size + 4200, 17}, {order::group_size + 1, 2}, {4130, 1031}}) {
    for (const int along : {0, 0, 1, 1}) {
      if (along == 1 && shape[1] < 1000) continue;
      exclusive = !exclusive;
      check_slices(strided(in.data(), shape), strided(out.data() + 1, shape), along, plus{},
                   exclusive);
    }
  }
}

template <class T, class Op>
void check_one_slice(Op op) {
  const auto in = random_values<T>(2000, 1, 0.5, 1.5);
  for (const std::size_t length : {2, 33, 300}) {
    for (const std::ptrdiff_t in_step : {-3, -1, 0, 1, 2}) {
      for (const std::ptrdiff_t out_step : {-1, 1, 3}) {
        std::vector<T> out = in;
        const strided y(&out[1000], {1, length}, {7, out_step});
        check_slices(strided(&in[1000], {1, length}, {0, in_step}), y, 1, op, length == 33);
        check_slices(y, y, 1, op, length != 33);
      }
    }
  }
}

TEST(Axis, LongDoubleSumsOnBothSidesOfATile) {
  std::vector<long double> x, y;
  for (const std::size_t n : {1, 2, 15, 16, 17, 50, 4096, 4097, 4200}) {
    for (const bool exclusive : {false, true}) {
      const auto from = laid_out(x, {3, n}, n), to = laid_out(y, {3, n}, n + 1);
      for (long double& value : x) value /= 3;  // which fills the mantissa
      check_slices(from, to, 1, plus{}, exclusive);
    }
  }
}

TEST(Axis, LongDoubleSumsOfThreeAxes) {
  std::vector<long double> x, y;
  for (std::uint64_t style = 0; style < 15; ++style) {
    for (const int along : {0, 1, 2}) {
      const auto from = laid_out(x, {3, 5, 4}, style), to = laid_out(y, {3, 5, 4}, style);
      check_slices(from, to, along, plus{}, style % 4 < 2);
    }
  }
}

TEST(Axis, WithNoInitAnExclusiveScanOpensWithTheIdentity) {
  std::vector<long double> x{-0.0L, 2, 3, 4, 5, 6};
  const strided view(x.data(), {2, 3});
  detail::scan_axis(threads(1), view, view, axis(1), plus{}, detail::no_init<long double>, true);
  EXPECT_TRUE(same_bits(x, std::vector<long double>{0, -0.0L, 2, 0, 4, 9}));
}

TEST(Axis, OneShortSliceWithAnySteps) {
  check_one_slice<float>(multiplies{});
  check_one_slice<std::uint64_t>(mix{});
  float x[3] = {}, y = 0;
  EXPECT_THROW(upsweep::inclusive_scan(strided(x, {3}), strided(&y, {3}, {0}), axis(0)),
               std::invalid_argument);
}

TEST(Axis, BroadcastInputAndInit) {
  const int row[] = {1, 2, 3};
  std::vector<int> y(6);
  upsweep::inclusive_scan(strided(row, {2, 3}, {0, 1}), strided(y.data(), {2, 3}), axis(-2), plus{},
                          10);
  EXPECT_EQ(y, (std::vector{11, 12, 13, 12, 14, 16}));
}

TEST(Axis, PartsOfOneMatrixThatAreApart) {
  std::vector m{1, 2, 0, 0, 3, 4, 0, 0};
  const auto part = [&](int at, std::size_t columns) {
    return strided(&m[at], {2, columns}, {4, 1});
  };
  upsweep::inclusive_scan(part(0, 2), part(2, 2), axis(0));
  EXPECT_EQ(m, (std::vector{1, 2, 1, 2, 3, 4, 4, 6}));
  EXPECT_THROW(upsweep::inclusive_scan(part(0, 2), part(1, 2), axis(0)), std::invalid_argument);
}

TEST(Axis, NoOverlapIsMissed) {
  random_bits random(3);
  std::vector<int> room(200);
  const shape_type shape{2, 1, 3};
  int accepted = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    const auto view = [&] {
      std::vector<std::ptrdiff_t> strides(shape.size());
      for (auto& stride : strides) stride = static_cast<std::ptrdiff_t>(random.below(17)) - 8;
      return strided(&room[90 + random.below(20)], shape, strides);
    };
    const auto x = view();
    const auto y = view();
    try {
      upsweep::inclusive_scan(x, y, axis(0), maximum{});
    } catch (const std::invalid_argument&) {
      continue;
    }
    ++accepted;
    for (std::size_t i = 0; i < y.size(); ++i) {
      for (std::size_t j = 0; j < y.size(); ++j) {
        if (i == j) continue;
        ASSERT_NE(y.data() + offset_of(y, i), y.data() + offset_of(y, j));
        ASSERT_NE(y.data() + offset_of(y, i), x.data() + offset_of(x, j));
      }
    }
  }
  EXPECT_GT(accepted, 300);  // or the loop has shown little
}

TEST(Axis, BadArgumentsWriteNothing) {
  std::vector x(4, 1);
  std::vector y(4, 7);
  const strided in(x.data(), {2, 2});
  const auto refused = [&](const strided<int>& out, int along) {
    EXPECT_THROW(upsweep::inclusive_scan(in, out, axis(along)), std::invalid_argument);
  };
  refused(strided(y.data(), {2, 2}), 2);
  refused(strided(y.data(), {2, 2}), -3);
  refused(strided(y.data(), {4, 1}), 0);
  refused(strided(y.data(), {2, 2}, {1, 1}), 0);
  refused(strided(x.data(), {2, 2}, {1, 2}), 0);
  EXPECT_THROW(strided(y.data(), {2, 2}, {1}), std::invalid_argument);
  EXPECT_EQ(x, std::vector(4, 1));
  EXPECT_EQ(y, std::vector(4, 7));
}

}  // namespace
}  // namespace upsweep::test
