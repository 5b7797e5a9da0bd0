// Operators other than the sum, and the other forms of a scan.
#include <cmath>
#include <cstdint>
#include <numeric>

#include <upsweep/scan/scan.hpp>

#include "scan/peers.hpp"
#include "support/contest.hpp"

namespace upsweep::bench {
namespace {

struct matrix {
  double a, b, c, d;
};

void matrix_products(contest& race) {
  const auto product = [](const matrix& x, const matrix& y) {
    return matrix{x.a * y.a + x.b * y.c, x.a * y.b + x.b * y.d, x.c * y.a + x.d * y.c,
                  x.c * y.b + x.d * y.d};
  };
  const std::vector<matrix> x(large_bytes / sizeof(matrix), {0.6, -0.8, 0.8, 0.6});
  std::vector<matrix> y(x.size());
  race.add("upsweep", [&] { upsweep::inclusive_scan(x, y, product); });
  race.add("tbb::parallel_scan", [&] { tbb_scan(x, y, matrix{1, 0, 0, 1}, product); });
  race.add("std::inclusive_scan",
           [&] { std::inclusive_scan(x.begin(), x.end(), y.begin(), product); });
  race.run();
}

template <class Op, class PeerOp>
void builtin(contest& race) {
  std::vector<double> x(large_bytes / 8 / sizeof(double));
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = i % 2 == 0 ? 1.25 : 0.8;
  std::vector<double> y(x.size());
  race.add("upsweep", [&] { upsweep::inclusive_scan(x, y, Op{}); });
  race.add("std::inclusive_scan",
           [&] { std::inclusive_scan(x.begin(), x.end(), y.begin(), PeerOp{}); });
  race.run();
}

void other_forms(contest& race) {
  const auto x = small_values<float>(large_bytes / sizeof(float));
  std::vector<float> y(x.size());
  std::vector<float> zeros(x.size());
  race.add("upsweep", [&] { upsweep::inclusive_scan(x, y); });
  race.add("upsweep, exclusive", [&] { upsweep::exclusive_scan(x, y, 0); });
  race.add("upsweep, reverse", [&] { upsweep::inclusive_scan(reversed(x), reversed(y)); });
  race.add("upsweep, in place", [&] { upsweep::inclusive_scan(zeros, zeros); });
  race.add("upsweep, reduce", [&] { benchmark::DoNotOptimize(upsweep::reduce(x)); });
  race.run();
}

const auto greater = [](double a, double b) { return a < b ? b : a; };

const bool operators_added =
    add_contest("256 MiB of 2x2 double matrices", matrix_products) &&
    add_contest("32 MiB of double, maximum", builtin<maximum, decltype(greater)>) &&
    add_contest("32 MiB of double, product", builtin<multiplies, std::multiplies<>>) &&
    add_contest("32 MiB of double, log-sum-exp", builtin<log_sum_exp, log_sum_exp>) &&
    add_contest("other forms of the float sum", other_forms);

}  // namespace
}  // namespace upsweep::bench
