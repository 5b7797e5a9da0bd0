// The kernels for many short slices, through both of their fronts: rows and segments.
#include <gtest/gtest.h>

#include <cmath>
#include <complex>

#include <upsweep/scan/axis.hpp>
#include <upsweep/scan/segmented.hpp>

UPSWEEP_BEGIN_OPTIONALS
#include "scan/reference.hpp"
#include "support/caller.hpp"
#include "support/catalogue.hpp"

namespace upsweep::test {
namespace {

using starts_type = std::vector<std::size_t>;

/// Each slice in the scalar order. An exclusive scan needs `init`.
template <class Out, class In, class Op>
std::vector<Out> each_in_order(const std::vector<In>& x, const starts_type& starts, Op op,
                               std::optional<Out> init, bool exclusive) {
  std::vector<Out> all;
  for (std::size_t k = 0; k + 1 < starts.size(); ++k) {
    auto y = in_order(std::vector<Out>(x.data() + starts[k], x.data() + starts[k + 1]), op, init);
    if (exclusive && init) y = shifted(y, *init);
    all.insert(all.end(), y.begin(), y.end());
  }
  return all;
}

/// Rows in an array of their own, whose other elements must stay as they are.
template <class T>
struct spread_rows {
  struct spacing {
    std::ptrdiff_t step;
    std::ptrdiff_t gap;
    bool upside_down;
  };
  static constexpr spacing spacings[] = {{1, 0, false}, {-1, 0, false}, {-1, 0, true},
                                         {1, 3, false}, {2, 0, false},  {-2, 1, true}};

  spread_rows(const std::vector<T>& values, std::size_t length, std::size_t kind) {
    const auto [step, gap, upside_down] = spacings[kind];
    const auto n = static_cast<std::ptrdiff_t>(length);
    const auto rows = static_cast<std::ptrdiff_t>(values.size()) / n;
    const std::ptrdiff_t pitch = n * std::abs(step) + gap;
    memory.assign(static_cast<std::size_t>(rows * pitch), T(77));
    first = (upside_down ? (rows - 1) * pitch : 0) + (step < 0 ? (1 - n) * step : 0);
    shape = {values.size() / length, length};
    strides = {upside_down ? -pitch : pitch, step};
    for (std::ptrdiff_t i = 0; i < rows * n; ++i) {
      memory.data()[first + i / n * strides[0] + i % n * step] = values.data()[i];
    }
  }

  strided<T> view() { return {memory.data() + first, shape, strides}; }

  std::vector<T> memory;
  std::ptrdiff_t first;
  std::vector<std::size_t> shape;
  std::vector<std::ptrdiff_t> strides;
};

template <class In, class Out, class Op>
void scan_rows(const strided<In>& in, const strided<Out>& out, Op op, std::optional<Out> init,
               bool exclusive) {
  if (exclusive && init) return upsweep::exclusive_scan(in, out, axis(1), *init, op);
  init ? upsweep::inclusive_scan(in, out, axis(1), op, *init)
       : upsweep::inclusive_scan(in, out, axis(1), op);
}

/// `values(n)` gives the inputs. Lengths take turns at the spacings and the kinds of scan.
template <class Out, class Op, class Values>
void check_rows(Op op, Out start, const Values& values) {
  random_bits random(1);
  for (std::size_t turn = 0; turn < 200; ++turn) {
    const std::size_t edges[] = {63, 64, 65, 255, 256, 257, 700};
    const std::size_t length = turn % 40 < 33 ? turn % 40 + 1 : edges[turn % 40 - 33];
    const std::size_t rows = 2 + random.below(turn % 7 == 0 ? 5000 / length : 12);
    const std::size_t from = turn < 80 ? 0 : random.below(6), to = turn < 80 ? 0 : random.below(6);
    const bool exclusive = turn >= 40 && random.below(2) == 0;
    const auto init = exclusive || random.below(2) == 0 ? std::optional(start) : std::nullopt;
    SCOPED_TRACE(testing::Message() << "turn " << turn << ": " << rows << " rows of " << length);

    const auto x = values(rows * length);
    starts_type starts;
    for (std::size_t k = 0; k <= rows; ++k) starts.push_back(k * length);
    const spread_rows expected(each_in_order(x, starts, op, init, exclusive), length, to);
    const auto scan = [&](const auto& in, const strided<Out>& out) {
      scan_rows(in, out, op, init, exclusive);
    };
    spread_rows in(x, length, from);
    for_each_isa([&] {
      spread_rows out(std::vector<Out>(x.size()), length, to);
      const auto call = [&] { scan(in.view(), out.view()); };
      turn % 8 == 0 ? on_a_small_stack(call) : call();
      EXPECT_TRUE(same_bits(out.memory, expected.memory));
      if constexpr (std::same_as<decltype(in), decltype(out)>) {
        out = spread_rows(x, length, to);
        scan(out.view(), out.view());
        EXPECT_TRUE(same_bits(out.memory, expected.memory)) << "in place";
      }
    });
  }
}

template <class Out, class Op, class Values>
void check_segments(Op op, Out start, const Values& values) {
  random_bits random(2);
  for (const std::size_t longest : {2, 4, 9, 40, 100, 600, 6000}) {
    starts_type starts{0};
    while (starts.back() < 1500 + 3 * longest)
      starts.push_back(starts.back() + random.below(longest));
    starts.push_back(starts.back());
    const auto x = values(starts.back());
    const auto inclusive = each_in_order<Out>(x, starts, op, {}, false);
    const auto exclusive = each_in_order<Out>(x, starts, op, start, true);
    for_each_isa([&] {
      std::vector<Out> y(x.size() + 1, Out(77));
      const std::span out(y.data(), x.size());
      on_a_small_stack([&] { segmented_inclusive_scan(x, offsets(starts), out, op); });
      EXPECT_TRUE(same_bits(out, inclusive)) << longest;
      segmented_exclusive_scan(x, offsets(starts), out, start, op);
      EXPECT_TRUE(same_bits(out, exclusive)) << longest;
      EXPECT_EQ(y.back(), Out(77));
    });
  }
}

template <class Out, class Op, class Values>
void check_slices(Op op, Out start, const Values& values) {
  check_rows(op, start, values);
  check_segments(op, start, values);
}

template <class T>
std::vector<T> samples(std::size_t n) {
  return sample_values<T>(n, n);
}

/// Factors of either sign, whose exponents drift by up to `drift` each and then turn back. A few
/// are special.
template <class T>
auto wandering_factors(int drift) {
  return [drift](std::size_t n) {
    random_bits random(n);
    auto x = samples<T>(n);
    const T specials[] = {0, -0.0, -INFINITY, std::numeric_limits<T>::denorm_min(), T(1e30)};
    for (std::size_t i = 0; i < n; ++i) {
      const int size = drift - static_cast<int>(random.below(4));
      x[i] = std::ldexp(x[i], i / (20 + n % 50) % 2 == 0 ? size : -size);
      if (random.below(400) == 0) x[i] = specials[random.below(5)];
    }
    return x;
  };
}

/// Every length that fits a vector, by every direction and kind of scan, in groups of lanes that
/// are whole and not.
template <class T, class Op>
void check_shortest_rows(Op op, T start, const std::vector<T>& values) {
  for (std::size_t turn = 0; turn < std::size_t{17} * 24; ++turn) {
    const std::size_t length = 1 + turn / 24, from = turn % 2, to = turn / 2 % 2;
    const bool exclusive = turn / 4 % 3 == 2;
    const auto init = turn / 4 % 3 > 0 ? std::optional(start) : std::nullopt;
    starts_type starts;
    for (std::size_t k = 0; k <= (turn % 24 < 12 ? 5 : 19); ++k) starts.push_back(k * length);
    const std::vector<T> x(values.data(), values.data() + starts.back());
    const spread_rows expected(each_in_order(x, starts, op, init, exclusive), length, to);
    spread_rows in(x, length, from);
    for_each_isa([&] {
      spread_rows out(std::vector<T>(x.size()), length, to);
      scan_rows(in.view(), out.view(), op, init, exclusive);
      EXPECT_TRUE(same_bits(out.memory, expected.memory)) << "turn " << turn;
      out = spread_rows(x, length, to);
      scan_rows(out.view(), out.view(), op, init, exclusive);
      EXPECT_TRUE(same_bits(out.memory, expected.memory)) << "in place, turn " << turn;
    });
  }
}

TEST(ShortSlices, TheShortestRowsInEitherDirection) {
  constexpr std::size_t n = std::size_t{17} * 19;
  check_shortest_rows(plus{}, 0.3F, samples<float>(n));
  check_shortest_rows(plus{}, 0.3, samples<double>(n));
  check_shortest_rows(plus{}, 5, samples<int>(n));
  check_shortest_rows(maximum{}, 0.1, random_values<double>(n, 1));
  check_shortest_rows(multiplies{}, 0.3F, random_values<float>(n, 1));
  for (const double start : {0.3, 1e-310}) {
    check_shortest_rows(multiplies{}, start, random_values<double>(n, 1, -1e3, 1e3));
  }
}

TEST(ShortSlices, Sums) {
  check_slices(plus{}, 0.3F, samples<float>);
  check_slices(plus{}, 0.3, samples<double>);
  check_slices(plus{}, std::complex<float>(1, 2), samples<std::complex<float>>);
  check_slices(plus{}, -0.0F, [](std::size_t n) { return std::vector<float>(n, -0.0F); });
}

TEST(ShortSlices, ExactOperators) {
  check_slices(plus{}, 5, samples<int>);
  check_slices(plus{}, std::int64_t{-5}, samples<std::int8_t>);
  check_slices(multiplies{}, std::uint64_t{3}, samples<std::uint64_t>);
  check_slices(maximum{}, -1.0, samples<double>);
  check_slices(maximum{}, -0.0, [](std::size_t n) {
    auto x = random_values<double>(n, n, -1, 0.2);
    for (double& value : x) value = std::trunc(3 * value);  // zeros of both signs
    return x;
  });
}

TEST(ShortSlices, ProductsLeaveTheRangeAndComeBack) {
  for (const int drift : {2, -40, 55, -55, 60, -120, 220}) {
    SCOPED_TRACE(drift);
    check_slices(multiplies{}, drift > 0 ? 3e-300 : 7e300, wandering_factors<double>(drift));
    check_slices(multiplies{}, 3.0F, wandering_factors<float>(drift));
  }
}

TEST(ShortSlices, ComplexProducts) {
  using complex = std::complex<double>;
  for (const int drift : {0, -6, 28, -40}) {
    SCOPED_TRACE(drift);
    check_slices(multiplies{}, complex(0.6, drift < 0 ? 1e-300 : -0.7), [drift](std::size_t n) {
      auto x = samples<complex>(n);
      for (std::size_t i = 0; i < n; ++i) {
        x[i] *= std::ldexp(1.0, i / 50 % 2 == 0 ? drift : -drift);
        if (i % 37 == 5) x[i].real(i % 2 == 0 ? -0.0 : 0.0);
      }
      return x;
    });
  }
}

TEST(ShortSlices, LogSumExp) {
  check_slices(log_sum_exp{}, 0.5, [](std::size_t n) {
    auto x = random_values<double>(n, n, -30, 30);
    for (std::size_t i = 0; i < n; i += 1 + i % 23) x[i] = -HUGE_VAL;
    x[n / 2] = n % 2 == 0 ? INFINITY : NAN;
    return x;
  });
}

}  // namespace
}  // namespace upsweep::test
UPSWEEP_END_OPTIONALS
