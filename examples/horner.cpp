// Horner's rule three ways: a long series, a deflation, and a mixed-radix number.
#include <cstdio>
#include <vector>

#include <upsweep/algorithms/polynomial.hpp>

int main() {
  // -log(1 - x) = x + x^2 / 2 + x^3 / 3 + ..., highest power first
  constexpr std::size_t degree = 1'000'000;
  std::vector<double> series(degree + 1);
  for (std::size_t k = 1; k <= degree; ++k) series[degree - k] = 1 / static_cast<double>(k);
  std::printf("log(10000) = %.9f\n", upsweep::polyval(series, 0.9999));

  const std::vector<double> cubic{1, -6, 11, -6};
  std::vector<double> partial(cubic.size());
  upsweep::horner_scan(cubic, 3, partial);
  std::printf("t^3 - 6t^2 + 11t - 6 = (t - 3)(%gt^2 %+gt %+g) %+g\n", partial[0], partial[1],
              partial[2], partial[3]);

  const long long seconds = upsweep::decode(std::vector{1, 2, 3, 4}, std::vector{7, 24, 60, 60});
  std::printf("1 day, 2:03:04 is %lld seconds\n", seconds);
}
