// The scans that people use today.
#pragma once

#include <tbb/blocked_range.h>
#include <tbb/parallel_scan.h>

#include <cstddef>
#include <vector>

namespace upsweep::bench {

inline constexpr std::size_t large_bytes = std::size_t{256} << 20;

template <class T, class Op>
void tbb_scan(const std::vector<T>& x, std::vector<T>& y, T identity, Op op) {
  const auto body = [&](const tbb::blocked_range<std::size_t>& range, T total, auto pass) {
    const T* in = x.data();
    T* out = y.data();
    if (pass) {
      for (std::size_t i = range.begin(); i < range.end(); ++i) out[i] = total = op(total, in[i]);
    } else {
      for (std::size_t i = range.begin(); i < range.end(); ++i) total = op(total, in[i]);
    }
    return total;
  };
  tbb::parallel_scan(tbb::blocked_range<std::size_t>(0, x.size(), 4096), identity, body, op);
}

template <class T>
[[gnu::noinline]] void omp_simd_scan(const T* in, T* out, std::size_t n) {
  T total = 0;
#pragma omp simd reduction(inscan, + : total)
  for (std::size_t i = 0; i < n; ++i) {
    total += in[i];
#pragma omp scan inclusive(total)
    out[i] = total;
  }
}

/// Small values, so that no peer's integer sum overflows.
template <class T>
std::vector<T> small_values(std::size_t n) {
  std::vector<T> x(n);
  for (std::size_t i = 0; i < n; ++i) x[i] = static_cast<T>((i * 2654435761U >> 13) % 8);
  return x;
}

}  // namespace upsweep::bench
