// Many short slices, for floating-point sums and real products. In the first tile of either order,
//   y = init op (run op prefix),
// where `prefix` is that of a Sklansky block, and `run` is the total of the blocks before it.
#include "simd/targets.hpp"

#include <cstring>

#include "scan/segments/batch.hpp"

#include "simd/each_target.hpp"

#include "scan/segments/batch-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

template <class Form>
struct sum_carry {
  using T = typename Form::value_type;
  using V = typename Form::V;

  static HWY_INLINE T neutral() { return -T(0); }

  HWY_INLINE explicit sum_carry(const T* given)
      : init(Form::all(given != nullptr ? *given : neutral())) {}

  [[nodiscard]] HWY_INLINE V output(V partial) const { return Form::combine(init, partial); }
  HWY_INLINE void tidy(V& /*run*/) {}

  V init;
};

// Scaling by a power of two changes no rounding, so a product may go unscaled while it is normal.
// With factors and a run within these powers of one, a block's partials are within 2^928.
inline constexpr int factor_range = 56;
inline constexpr int run_range = 32;

/// The exponent that `init` and the run have shed goes back in two steps. The first rides on init's
/// mantissa, and can leave the normal range only where the second gives zero or infinity.
template <class Form>
class product_carry {
  using V = typename Form::V;

 public:
  static HWY_INLINE double neutral() { return 1; }

  HWY_INLINE explicit product_carry(const double* init)
      : shed_{init != nullptr ? *init : 1, 0}, scale_(Form::all(1)), power_(scale_) {
    if (init == nullptr) return;
    shed_ = order::split(*init);
    spread();
  }

  [[nodiscard]] HWY_INLINE V output(V partial) const {
    return Form::combine(Form::combine(scale_, partial), power_);
  }

  HWY_INLINE void tidy(V& run) {
    const double size = std::fabs(Form::first(run));
    if (HWY_LIKELY(size > order::power_of_two(-run_range) &&
                   size < order::power_of_two(run_range))) {
      return;
    }
    if (size == 0) return;
    const order::scaled<double> parts = order::split(Form::first(run), shed_.exponent);
    run = Form::all(parts.mantissa);
    shed_.exponent = parts.exponent;
    spread();
  }

 private:
  HWY_INLINE void spread() {
    const std::int64_t exponent = std::clamp<std::int64_t>(shed_.exponent, -2012, 2012);
    const std::int64_t usual = std::clamp<std::int64_t>(exponent, -1022, 1022);
    scale_ = Form::all(shed_.mantissa * order::power_of_two(exponent - usual));
    power_ = Form::all(order::power_of_two(usual));
  }

  order::scaled<double> shed_;
  V scale_, power_;
};

template <template <class> class Carry, class Form>
class blockwise_scan {
  using V = typename Form::V;
  static constexpr std::size_t width = Form::width, size = order::block_size;

 public:
  HWY_INLINE explicit blockwise_scan(const typename Form::value_type* init) : start_(init) {}

  template <class E>
  HWY_INLINE void vectors(const E* in, E* out, std::size_t n) const {
    V run = scan_block<true>(start_, V(), in, out, n);
    if (n <= size) return;
    Carry<Form> carry = start_;
    for (std::size_t i = size; i < n; i += size) {
      carry.tidy(run);
      run = scan_block<false>(carry, run, in + i, out + i, n - i);
    }
  }

  /// The last block goes through a copy.
  template <class E>
  HWY_INLINE void exactly(const E* in, E* out, std::size_t n) const {
    Carry<Form> carry = start_;
    V run = Form::all(Carry<Form>::neutral());
    E copy[size] = {};
    const std::size_t whole = n / size * size;
    copy_few(in + whole, copy, n - whole);
    for (std::size_t i = 0; i < n; i += size) {
      carry.tidy(run);
      run = scan_block<false>(carry, run, i < whole ? in + i : copy, i < whole ? out + i : copy,
                              n - i);
    }
    copy_few(copy, out + whole, n - whole);
  }

 private:
  /// Copies less than a block, without a call.
  template <class E>
  static HWY_INLINE void copy_few(const E* from, E* to, std::size_t n) {
#pragma GCC unroll 4
    for (std::size_t piece = size / 2; piece > 0; piece /= 2) {
      const std::size_t at = n & ~(2 * piece - 1);
      if ((n & piece) != 0) std::memcpy(static_cast<void*>(to + at), from + at, piece * sizeof(E));
    }
  }

  /// order::sklansky_block, a vector at a time, until `left` elements are done. Returns the run
  /// after a whole block.
  template <bool First, class E>
  static HWY_INLINE V scan_block(const Carry<Form>& carry, V run, const E* in, E* out,
                                 std::size_t left) {
    V left_half[order::block_levels];
    V partial;
#pragma GCC unroll 16
    for (std::size_t i = 0; i < size; i += width) {
      if (i * sizeof(E) % cache_line == 0) prefetch_ahead(in + i);
      V prefix = Form::prefixes(in + i);
#pragma GCC unroll 4
      for (std::size_t level = 0; level < order::block_levels; ++level) {
        const std::size_t half = std::size_t{1} << level;
        if (half < width) continue;
        if ((i & half) != 0) {
          prefix = Form::combine(left_half[level], prefix);
        } else if (order::ends(half, i + width - 1)) {
          left_half[level] = Form::last(prefix);
        }
      }
      partial = First ? prefix : Form::combine(run, prefix);
      Form::store(carry.output(partial), out + i);
      if (i + width == size)
        return First ? Form::last(prefix) : Form::combine(run, Form::last(prefix));
      if (i + width >= left) break;
    }
    return run;
  }

  Carry<Form> start_;
};

template <class Form>
using sum_scan = blockwise_scan<sum_carry, Form>;
template <class Form>
using product_scan = blockwise_scan<product_carry, Form>;

template <class T>
std::size_t sum_batch(const detail::slice_run& slices, const detail::batch<T>& work) {
  return scan_batch<sum_scan, form_for<plus, T>>(slices, work);
}

/// How many factors come before the first that is neither zero nor within factor_range.
template <class E>
HWY_INLINE std::size_t moderate_factors(const E* x, std::size_t n) {
  using U = hwy::MakeUnsigned<E>;
  // With the sign shifted out, the bits order the magnitudes; less one, they put zero last.
  const auto doubled = [](E value) { return static_cast<U>(detail::bit_cast<U>(value) << 1); };
  const U least = doubled(static_cast<E>(order::power_of_two(-factor_range))) - 1;
  const U greatest = doubled(static_cast<E>(order::power_of_two(factor_range)));
  std::size_t i = 0;
#if HWY_TARGET != HWY_SCALAR
  constexpr std::size_t piece = 128;  // repays one test of the bounds
  const hn::CappedTag<U, 32 / sizeof(U)> d;
  const hn::Repartition<std::uint32_t, decltype(d)> words;  // the high ones decide
  const std::size_t step = hn::Lanes(d);
  constexpr U low_word = sizeof(U) == 8 ? 0xffffffff : 0;
  const auto floor = hn::BitCast(words, hn::Set(d, least & ~low_word));
  const auto ceiling = hn::BitCast(words, hn::Set(d, (greatest - 1) | low_word));
  for (auto low = floor, high = ceiling; i < n && n >= step; i = std::min(n, i + piece)) {
    const auto take = [&](std::size_t at) HWY_ATTR {
      const auto bits = hn::BitCast(d, hn::LoadU(hn::Rebind<E, decltype(d)>(), x + at));
      const auto size = hn::Add(bits, bits);
      low = hn::Min(low, hn::BitCast(words, hn::Sub(size, hn::Set(d, 1))));
      high = hn::Max(high, hn::BitCast(words, size));
    };
    const std::size_t end = std::min(n, i + piece);
#pragma GCC unroll 2
    for (std::size_t at = i; at + step < end; at += step) take(at);
    take(end - step);
    if (!hn::AllTrue(words, hn::And(hn::Eq(low, floor), hn::Eq(high, ceiling)))) break;
  }
#endif
  while (i < n && doubled(x[i]) < greatest && static_cast<U>(doubled(x[i]) - 1) >= least) ++i;
  return i;
}

template <class E>
std::size_t product_batch(const detail::slice_run& slices, const detail::batch<E, double>& work) {
  detail::batch<E, double> moderate = work;
  moderate.most = moderate_factors(work.in, work.most);
  return scan_batch<product_scan, form_for<multiplies, double, E>>(slices, moderate);
}

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::detail {

template <class T>
batch_kernel<T> batch_kernel_for(order::sum<T>) {
  using namespace simd;
  return UPSWEEP_DISPATCH(sum_batch<T>);
}

template batch_kernel<float> batch_kernel_for(order::sum<float>);
template batch_kernel<double> batch_kernel_for(order::sum<double>);
template batch_kernel<std::complex<float>> batch_kernel_for(order::sum<std::complex<float>>);
template batch_kernel<std::complex<double>> batch_kernel_for(order::sum<std::complex<double>>);

batch_kernel<double> batch_kernel_for(order::product<double>) {
  using namespace simd;
  return UPSWEEP_DISPATCH(product_batch<double>);
}

batch_kernel<float, double> float_product_batch_kernel() {
  using namespace simd;
  return UPSWEEP_DISPATCH(product_batch<float>);
}

}  // namespace upsweep::detail
#endif
