// fits(), against a round trip through long double, which holds every value here.
#include <upsweep/detail/operators/values.hpp>

#include <cfenv>
#include <cmath>

#include "support/support.hpp"

namespace upsweep::test {
namespace {

/// Each power of two that matters, with its neighbours and both signs.
std::vector<long double> edge_values() {
  std::vector<long double> values{0, 0.1L, 0.1, 0.1F, 1e300, 1e-300, 0x3p-150L, INFINITY};
  for (const int power : {-150, -149, -126, -1, 0, 7, 8, 24, 31, 32, 53, 63, 64, 127, 128}) {
    for (const int step : {-1, 0, 1}) values.push_back(std::ldexp(1.0L, power) + step);
  }
  for (const long double value : std::vector(values)) values.push_back(-value);
  return values;
}

template <class T>
bool has_value(long double value) {
  using limits = std::numeric_limits<T>;
  if (std::isinf(value)) return limits::has_infinity;
  return value >= limits::lowest() && value <= limits::max() && static_cast<T>(value) == value;
}

template <class V, class... Ts>
void expect_fits_as_a_round_trip(const std::vector<long double>& values) {
  for (const long double value : values) {
    if (!has_value<V>(value)) continue;
    const std::vector<bool> expected{has_value<Ts>(value)...};
    const volatile auto given = static_cast<V>(value);
    std::feclearexcept(FE_ALL_EXCEPT);
    const std::vector<bool> found{detail::fits<Ts>(V(given))...};
    EXPECT_EQ(std::fetestexcept(FE_INVALID | FE_OVERFLOW | FE_UNDERFLOW), 0) << value;
    EXPECT_EQ(found, expected) << value << " as " << detail::number_name<V>();
  }
}

template <class... Ts>
void expect_every_pair() {
  (expect_fits_as_a_round_trip<Ts, Ts...>(edge_values()), ...);
}

TEST(Values, FitExactlyWhereTheTypeHasThem) {
  expect_every_pair<bool, std::int8_t, int, unsigned, std::int64_t, std::uint64_t, float, double>();
  EXPECT_TRUE(detail::fits<float>(std::nan("")));
  EXPECT_FALSE(detail::fits<int>(std::nan("")));
  EXPECT_FALSE(detail::fits<std::complex<float>>(std::complex(1.0, 0.1)));
}

}  // namespace
}  // namespace upsweep::test
