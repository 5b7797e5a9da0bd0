// What a scan asks of its caller's thread: no floating-point mode, and little stack.
#include <cfenv>
#include <set>

#include <upsweep/scan/axis.hpp>
#include <upsweep/scan/segmented.hpp>

#include "scan/reference.hpp"
#include "simd/kernel.hpp"
#include "support/caller.hpp"
#include "support/support.hpp"

namespace upsweep::test {
namespace {

/// The last output of each kind of scan of `x`, whose length is a multiple of 32.
template <class T, class Op>
std::vector<T> last_by_every_route(const std::vector<T>& x, Op op) {
  const std::size_t n = x.size();
  std::vector<T> y(n), lasts;
  for (const int count : {1, 3}) {
    upsweep::inclusive_scan(threads(count), x, y, op);
    lasts.insert(lasts.end(), {y.back(), reduce(threads(count), x, op)});
  }
  const std::vector<std::size_t> starts{0, n};
  segmented_inclusive_scan(x, offsets(starts), y, op);
  lasts.push_back(y.back());
  upsweep::inclusive_scan(strided(x.data(), {1, n}), strided(y.data(), {1, n}), axis(1), op);
  lasts.push_back(y.back());
  if constexpr (std::same_as<Op, plus> && std::same_as<T, float>) {
    std::vector<T> wide;
    for (const T value : x) wide.insert(wide.end(), 16, value);
    const strided<T> columns(wide.data(), {n, 16});
    upsweep::inclusive_scan(threads(3), columns, columns, axis(0), op);
    lasts.push_back(wide.back());
  }
  return lasts;
}

/// With traps on, where the machine has them, every route gives what it gives without, and leaves
/// the flags alone.
template <class T, class Op>
void expect_quiet(std::vector<T> head, T rest, Op op, std::size_t n = 32) {
  head.resize(n, rest);
  const auto expected = last_by_every_route(head, op);
  std::feclearexcept(FE_ALL_EXCEPT);
  feenableexcept(FE_ALL_EXCEPT);
  const int traps = fegetexcept();
  const auto lasts = last_by_every_route(head, op);
  const int traps_after = fegetexcept();
  const int flags = std::fetestexcept(FE_ALL_EXCEPT);
  fedisableexcept(FE_ALL_EXCEPT);
  EXPECT_EQ(traps_after, traps);
  EXPECT_EQ(flags, 0);
  EXPECT_TRUE(lasts == expected);
}

// The plain loop raises nothing on any of these.
template <class T>
void check_traps() {
  constexpr T big = std::numeric_limits<T>::max();
  constexpr T inf = std::numeric_limits<T>::infinity();
  // Long enough for workers, any of which may find that the lost part of a group is inf - inf.
  expect_quiet<T>({inf}, 0, plus{}, order::group_size + 64);
  expect_quiet<T>({-big, 0, big, 1}, 0, plus{});    // big + 1 is inexact
  expect_quiet<T>({-big, 0, big, big}, 0, plus{});  // big + big overflows
  expect_quiet<T>({0, 1, big, big}, 1, multiplies{});
  expect_quiet<T>({0}, -inf, log_sum_exp{});
}

TEST(Environment, TrapsThatTheLoopWouldNotSpringStayShut) {
  check_traps<float>();
  check_traps<double>();
  check_traps<long double>();
}

TEST(Environment, FlagsThatWereRaisedStayRaised) {
  std::vector<double> x{0.1, 0.2, 0.3};
  std::vector<long double> wide{0.1L, 1e-30L, 0.3L};
  std::feclearexcept(FE_ALL_EXCEPT);
  std::feraiseexcept(FE_DIVBYZERO | FE_UNDERFLOW);
  const int before = std::fetestexcept(FE_ALL_EXCEPT);
  upsweep::inclusive_scan(x, x);
  upsweep::inclusive_scan(wide, wide);
  EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), before);
}

TEST(Environment, SumsOfWideIntegersRoundToNearestInAnyMode) {
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  std::vector<std::int64_t> x(order::group_size, 0);
  x[0] = (std::int64_t{1} << 53) + 1;
  x.back() = most;  // the last sum passes 64 bits, and is exact
  std::vector<double> expected(x.size(), 0x1p53);
  expected.back() = 0x1p63 + 0x1p53;
  for (const int count : {1, 3}) {
    std::vector<double> y(x.size());
    in_mode(float_mode::upward, [&] {
      upsweep::inclusive_scan(threads(count), x, y);
      EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
    });
    EXPECT_TRUE(same_bits(y, expected));
  }
}

TEST(Environment, ASegmentsTotalRoundsToNearestHoweverManyThreadsShareIt) {
  std::vector<float> x(2 * order::group_size, 1);
  x.front() = x.back() = 1 + 0x1p-20F;
  const std::vector<std::size_t> starts{0, x.size()};
  for (const int count : {1, 3}) {
    std::vector<float> total(1);
    in_mode(float_mode::upward, [&] {
      segmented_reduce(threads(count), x, offsets(starts), total, multiplies{});
      EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
    });
    EXPECT_EQ(total[0], 1 + 0x1p-19F);
  }
}

#ifdef __x86_64__
TEST(Environment, ASegmentsSubnormalInitIsNotTakenForZero) {
  const std::vector x{0x1p100F};
  const volatile float least = 0x1p-140F;
  std::vector<float> y(1);
  const unsigned mode = __builtin_ia32_stmxcsr();
  __builtin_ia32_ldmxcsr(mode | 0x40);  // denormals are zero
  segmented_inclusive_scan(x, offsets(std::vector{0, 1}), y, multiplies{}, float{least});
  __builtin_ia32_ldmxcsr(mode);
  EXPECT_EQ(y[0], 0x1p-40F);
}
#endif

TEST(Environment, ALongDoubleExtremeOfNaNRaisesNothing) {
  const std::vector<long double> x{1, NAN, 2};
  std::vector<long double> low(3), high(3);
  in_mode(float_mode::standard, [&] {
    upsweep::inclusive_scan(x, low, minimum{});
    upsweep::inclusive_scan(x, high, maximum{});
    EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
  });
  EXPECT_TRUE(std::isnan(low[2]) && std::isnan(high[2]));
}

template <class T, class Op>
void check_small_stack(Op op) {
  const std::vector<T> x(order::group_size + 64, T(1));
  std::vector<T> lasts;
  on_a_small_stack([&] { lasts = last_by_every_route(x, op); });
  ASSERT_FALSE(lasts.empty());
  EXPECT_TRUE(lasts == std::vector<T>(lasts.size(), in_order(x, op).back()));
}

TEST(Environment, AStackOf32KiBIsEnough) {
#ifdef UPSWEEP_SANITIZED
  GTEST_SKIP() << "a sanitizer multiplies the size of each frame";
#endif
  check_small_stack<float>(plus{});
  check_small_stack<double>(multiplies{});
  check_small_stack<double>(log_sum_exp{});
  check_small_stack<std::complex<double>>(multiplies{});
  check_small_stack<long double>(plus{});
}

TEST(Isa, EachSetHasKernelsOfItsOwn) {
  std::set<const void*> kernels;
  for_each_isa([&] { kernels.insert(&simd::kernel_for(order::sum<float>{})); });
  EXPECT_EQ(kernels.size(), supported_isas().size());
#ifdef __aarch64__
  EXPECT_EQ(supported_isas().back(), isa::neon);
#endif
}

// Under SSE4, two doubles make half a vector of floats.
TEST(Isa, AStreamedPartOfAVectorWritesNothingElse) {
  const std::vector<double> from(64, 1);
  for_each_isa([&] {
    for (const bool backwards : {false, true}) {
      alignas(simd::cache_line) float room[96] = {};
      detail::any_array(room + (backwards ? 79 : 16), backwards ? -1 : 1)
          .store(0, 64, from.data(), true);
      for (int i = 0; i < 96; ++i) ASSERT_EQ(room[i], i >= 16 && i < 80 ? 1 : 0) << i;
    }
  });
}

}  // namespace
}  // namespace upsweep::test
