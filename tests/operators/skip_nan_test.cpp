// skip_nan, against the same scan of an array whose NaNs were replaced by hand.
#include <complex>

#include <upsweep/scan/scan.hpp>

#include "scan/reference.hpp"
#include "support/caller.hpp"
#include "support/support.hpp"

namespace upsweep::test {
namespace {

template <class T, class Out = T, class Op>
void expect_replaced(Op op, T replacement) {
  auto x = random_values<T>(long_enough, 1, 0.999, 1.001);
  auto clean = x;
  random_bits random(2);
  for (std::size_t i = 0; i < x.size(); i += random.below(9) + 1) {
    x[i] =
        i % 2 == 0 ? std::numeric_limits<T>::quiet_NaN() : -std::numeric_limits<T>::signaling_NaN();
    clean[i] = replacement;
  }
  std::vector<Out> expected(x.size()), y(x.size());
  upsweep::inclusive_scan(clean, expected, op);
  for_each_isa([&] {
    in_mode(float_mode::trapping, [&] { upsweep::inclusive_scan(x, y, skip_nan(op)); });
    EXPECT_TRUE(same_bits(y, expected));
  });
}

TEST(SkipNan, ANanCountsAsTheIdentity) {
  expect_replaced(plus{}, 0.0);
  expect_replaced<float, double>(std::plus<>(), 0.0F);
  expect_replaced(multiplies{}, 1.0F);
  expect_replaced(maximum{}, -HUGE_VAL);
  expect_replaced(exact(minimum{}), HUGE_VALF);
  expect_replaced(plus{}, 0.0L);
}

TEST(SkipNan, ANanThatTheOperatorMakesStays) {
  std::vector<double> x{NAN, 1, HUGE_VAL, NAN, -HUGE_VAL, 2};
  upsweep::inclusive_scan(x, x, skip_nan(plus{}));
  EXPECT_TRUE(same_bits(x, std::vector<double>{0, 1, HUGE_VAL, HUGE_VAL, NAN, NAN}));
}

TEST(SkipNan, TakesIntegersAndComplexNumbers) {
  EXPECT_EQ(reduce(std::vector<std::int8_t>{100, 100}, skip_nan(plus{})), 200);
  const std::vector<std::complex<double>> z{{1, 2}, {5, NAN}, {NAN, 5}, {3, 4}};
  EXPECT_EQ(reduce(z, skip_nan(plus{})), std::complex<double>(4, 6));
}

}  // namespace
}  // namespace upsweep::test
