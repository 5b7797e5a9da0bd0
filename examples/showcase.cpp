// Scans a large array, checks the result, and shows speed and error beside the standard library's.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include <upsweep/scan/scan.hpp>
#include <upsweep/simd/isa.hpp>

namespace {

template <class Scan>
double best_seconds(Scan scan) {
  std::chrono::duration<double> best = std::chrono::hours(1);
  for (int run = 0; run < 7; ++run) {
    const auto start = std::chrono::steady_clock::now();
    scan();
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  return best.count();
}

double worst_error(const std::vector<float>& x, const std::vector<float>& y) {
  double exact = 0;  // the inputs are multiples of 2^-24, so a double holds their sum exactly
  double worst = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    exact += x[i];
    worst = std::max(worst, std::fabs(y[i] - exact) / exact);
  }
  return worst;
}

}  // namespace

int main() {
  std::vector<float> x(std::size_t{1} << 26);
  std::mt19937 random(1);
  for (float& value : x) value = static_cast<float>((random() >> 8) + 1) * 0x1p-24F;
  std::vector<float> y(x.size());

  const std::string isa(upsweep::isa_name(upsweep::active_isa()));
  std::printf("Prefix sums of %zu floats in (0, 1], on %d threads with %s\n\n", x.size(),
              upsweep::threads().count(), isa.c_str());
  std::printf("%-24s %9s %12s %15s\n", "", "time", "last value", "relative error");
  const auto show = [&](const char* name, double seconds) {
    const double error = worst_error(x, y);
    std::printf("%-24s %6.1f ms %12.0f %15.1e\n", name, 1e3 * seconds, y.back(), error);
    return error;
  };
  const double theirs = best_seconds([&] { std::inclusive_scan(x.begin(), x.end(), y.begin()); });
  show("std::inclusive_scan", theirs);
  const double ours = best_seconds([&] { upsweep::inclusive_scan(x, y); });
  const double error = show("upsweep::inclusive_scan", ours);

  upsweep::limit_isa(upsweep::isa::scalar);
  upsweep::inclusive_scan(upsweep::threads(1), x, x);
  const bool same = x == y;
  std::printf("\n%.1f times as fast. One thread without vector instructions gives %s bits.\n",
              theirs / ours, same ? "the same" : "DIFFERENT");
  return same && error <= 5e-6 ? 0 : 1;
}
