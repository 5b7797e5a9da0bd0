// The runs of a higher-order recurrence, one in each lane.
// Included once for each instruction set, after <hwy/highway.h>.

HWY_BEFORE_NAMESPACE();
namespace upsweep::detail::recurrence::HWY_NAMESPACE {

template <class T>
struct filter_kernels {
  using block = columns<T>;
  static constexpr std::size_t vectors = 4;  // at once, to hide the latency of a step

  /// The loop of down_sweep() from zeros, in twice the precision, keeping only the last rows.
  static void up_sweep(std::span<const T> a, std::size_t length, const T* from, T* b,
                       run_ends<T>& ends) {
    for (std::size_t j = 0; j < filter_runs; j += lanes<T>) {
      for (std::size_t i = 0; i < length; i += block::count) {
        block::load(from + j * length + i, length).stage(b + i * filter_runs + j, filter_runs);
      }
    }
    using wide = wide_lanes<tag<T>>;
    const tag<T> d;
    ends = {};
    for (std::size_t i = 0; i < length; ++i) {
      for (std::size_t first = 0; first < filter_runs; first += vectors * lanes<T>) {
        wide sum[vectors];
#pragma GCC unroll 4
        for (std::size_t j = 0; j < vectors; ++j) {
          const std::size_t lane = first + j * lanes<T>;
          const vector<T> term = hn::LoadU(d, b + i * filter_runs + lane);
          hn::StoreU(hn::Max(hn::Abs(term), hn::LoadU(d, ends.reach + lane)), d, ends.reach + lane);
          sum[j] = wide::of(term);
        }
        for (std::size_t k = a.size(); k > 0; --k) {
          const auto factor = wide::operand(hn::Set(d, a[k - 1]));
          const std::size_t earlier = ends.row(i - k) + first;
#pragma GCC unroll 4
          for (std::size_t j = 0; j < vectors; ++j) {
            sum[j] = wide::load(ends.ring, earlier + j * lanes<T>).times_plus(factor, sum[j]);
          }
        }
#pragma GCC unroll 4
        for (std::size_t j = 0; j < vectors; ++j) {
          sum[j].normalised().store(ends.ring, ends.row(i) + first + j * lanes<T>);
        }
      }
    }
  }

  /// Row i of y = row i of b + a[k-1] * row i-k + ... + a[0] * row i-1.
  static void down_sweep(std::span<const T> a, std::size_t length, T* b, T* y) {
    const tag<T> d;
    for (std::size_t i = 0; i < length * filter_runs; i += vectors * lanes<T>) {
      vector<T> sum[vectors];
#pragma GCC unroll 4
      for (std::size_t j = 0; j < vectors; ++j) sum[j] = hn::LoadU(d, b + i + j * lanes<T>);
      for (std::size_t k = a.size(); k > 0; --k) {
        const T* earlier = y + i - k * filter_runs;
#pragma GCC unroll 4
        for (std::size_t j = 0; j < vectors; ++j) {
          sum[j] = step(hn::Set(d, a[k - 1]), hn::LoadU(d, earlier + j * lanes<T>), sum[j]);
        }
      }
#pragma GCC unroll 4
      for (std::size_t j = 0; j < vectors; ++j) hn::StoreU(sum[j], d, y + i + j * lanes<T>);
    }
    for (std::size_t j = 0; j < filter_runs; j += lanes<T>) {
      for (std::size_t i = 0; i < length; i += block::count) {
        block::load_staged(y + i * filter_runs + j, filter_runs).store(b + j * length + i, length);
      }
    }
  }
};

}  // namespace upsweep::detail::recurrence::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
