// Many short slices, for log-sum-exp. The costly steps of the order, weigh() and lower(), need
// nothing of their neighbours once the peaks are known. So each is one loop over the whole batch,
// which the compiler vectorises, and only the cheap steps between them follow the slices.
#include "simd/targets.hpp"

#include <utility>

#include "scan/segments/batch.hpp"

#include "simd/each_target.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

struct log_sum_batch {
  using algebra = order::log_sum::algebra;
  using partial_type = algebra::partial_type;

  static constexpr std::size_t capacity = 128;  // keeps the frame near 4 KiB
  static constexpr std::size_t block = order::block_size;

  /// Comes before the first of anything, and changes no output.
  static constexpr partial_type nothing{detail::lowest<double>, 0};

  struct partials {
    double peak[capacity];
    double rest[capacity];

    [[nodiscard]] partial_type get(std::size_t i) const { return {peak[i], rest[i]}; }
    void set(std::size_t i, partial_type partial) {
      peak[i] = partial.peak;
      rest[i] = partial.rest;
    }
  };

  /// Calls `f(first, last, whether it starts its slice)` for each block of the first `n` elements.
  template <class F>
  static void for_blocks(const detail::slice_run& slices, std::size_t n, const F& f) {
    for (std::size_t k = 0, start = 0; start < n; ++k) {
      const std::size_t end = std::min(n, slices.before(k + 1));
      for (std::size_t at = start; at < end; at += block) {
        f(at, std::min(end, at + block), at == start);
      }
      start = end;
    }
  }

  /// The prefixes of each block. `weights` is room for `n`.
  static HWY_INLINE void scan_blocks(const detail::slice_run& slices, const double* HWY_RESTRICT in,
                                     std::size_t n, double* HWY_RESTRICT weights, partials& to) {
    for_blocks(slices, n, [&](std::size_t first, std::size_t last, bool) {
      double peak = weights[first] = in[first];
      for (std::size_t i = first + 1; i < last; ++i) {
        weights[i] = std::exchange(peak, in[i] > peak ? in[i] : peak);
      }
    });
    for (std::size_t i = 0; i < n; ++i) weights[i] = algebra::weigh(weights[i], in[i]);
    for_blocks(slices, n, [&](std::size_t first, std::size_t last, bool) {
      partial_type prefix = algebra::lift(in[first]);
      to.set(first, prefix);
      for (std::size_t i = first + 1; i < last; ++i) {
        to.set(i, prefix = algebra::merge(prefix, algebra::lift(in[i]), weights[i]));
      }
    });
  }

  /// Puts the total of its slice's earlier blocks before each prefix.
  static HWY_INLINE void join_blocks(const detail::slice_run& slices, std::size_t n,
                                     partials& prefixes) {
    partials before;
    partial_type run = nothing;
    bool second = false;
    for_blocks(slices, n, [&](std::size_t first, std::size_t last, bool starts) {
      if (starts) {
        run = nothing;
      } else {
        run = second ? prefixes.get(first - 1) : algebra::combine(run, prefixes.get(first - 1));
      }
      second = starts;
      for (std::size_t i = first; i < last; ++i) before.set(i, run);
    });
    for (std::size_t i = 0; i < n; ++i) {
      prefixes.set(i, algebra::combine(before.get(i), prefixes.get(i)));
    }
  }

  static HWY_FLATTEN std::size_t run(const detail::slice_run& slices,
                                     const detail::batch<double>& work) {
    const std::size_t most = std::min(work.most, capacity);
    std::size_t count = 0, longest = 0;
    for (; count < slices.count && slices.before(count + 1) <= most; ++count) {
      longest = std::max(longest, slices.before(count + 1) - slices.before(count));
    }
    const std::size_t n = std::min(slices.before(count), work.room);
    double* const out = work.out;
    partials all;
    scan_blocks(slices, work.in, n, out, all);
    if (longest > block) join_blocks(slices, n, all);
    if (work.init != nullptr) {
      const partial_type init = algebra::lift(*work.init);
      for (std::size_t i = 0; i < n; ++i) all.set(i, algebra::combine(init, all.get(i)));
    }
    for (std::size_t i = 0; i < n; ++i) out[i] = algebra::lower(all.get(i));
    return count;
  }

  static constexpr detail::batch_kernels<double> table{run};
};

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::detail {

const batch_kernels<double>& batch_kernels_for(order::log_sum) {
  using namespace simd;
  return *UPSWEEP_DISPATCH(log_sum_batch::table);
}

}  // namespace upsweep::detail
#endif
