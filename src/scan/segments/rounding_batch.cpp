// Many short slices, for floating-point sums and products.
#include "simd/targets.hpp"

#include "scan/segments/batch.hpp"

#include "simd/each_target.hpp"

#include "scan/segments/blockwise-inl.hpp"
#include "simd/moderate-inl.hpp"
#include "simd/scaled-inl.hpp"

#include "scan/segments/complex_product-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

/// For a sum, or a product in scaled_form.
template <class Op, class Form>
class plain_carry {
  using T = typename Form::value_type;
  using V = typename Form::V;

 public:
  static HWY_INLINE T neutral() { return std::same_as<Op, plus> ? -T(0) : T(1); }

  HWY_INLINE explicit plain_carry(const T* init)
      : init_(Form::all(init != nullptr ? *init : neutral())), idle_(init == nullptr) {}

  [[nodiscard]] HWY_INLINE V output(V partial) const {
    return HWY_LIKELY(idle_) ? partial : Form::combine(init_, partial);
  }
  HWY_INLINE void tidy([[maybe_unused]] V& run) {
    if constexpr (std::same_as<Op, multiplies>) run = Form::tidy(run);
  }

 private:
  V init_;
  bool idle_;
};

template <class Form>
using sum_carry = plain_carry<plus, Form>;

/// Scaling by a power of two changes no rounding, so a product may go unscaled while it is normal.
/// With factors within this power of two of one, a block of slices of `length` has prefixes within
/// 2^896. With a run within 2^32, its partials are within 2^928.
inline int factor_range(std::size_t length) {
  return 896 / static_cast<int>(std::min(length, order::block_size));
}

/// The exponent that `init` and the run have shed goes back in two halves. The first rides on
/// init's mantissa, and can leave the normal range only where the second gives zero or infinity.
template <class Form>
class product_carry {
  using V = typename Form::V;
  using D = typename Form::D;
  using I = hn::RebindToSigned<D>;
  using U = hn::RebindToUnsigned<D>;

 public:
  static HWY_INLINE double neutral() { return 1; }

  HWY_INLINE explicit product_carry(const double* init)
      : exponent_(hn::Zero(I())), mantissa_(Form::all(1)), scale_(mantissa_), power_(mantissa_) {
    if (init == nullptr) return;
    const order::scaled<double> parts = order::split(*init);
    exponent_ = hn::Set(I(), parts.exponent);
    mantissa_ = Form::all(parts.mantissa);
    spread();
  }

  [[nodiscard]] HWY_INLINE V output(V partial) const {
    return HWY_LIKELY(idle_) ? partial : hn::Mul(hn::Mul(scale_, partial), power_);
  }

  /// No lane of `run` is subnormal. One that is zero, infinite or NaN stays so.
  HWY_INLINE void tidy(V& run) {
    auto field = hn::ShiftRight<order::fraction_bits>(hn::BitCast(U(), hn::Abs(run)));
    const auto distance = hn::Sub(field, hn::Set(U(), order::exponent_bias - 32));
    if (HWY_LIKELY(hn::AllTrue(U(), hn::Eq(hn::ShiftRight<6>(distance), hn::Zero(U()))))) return;
    field = hn::Min(field, hn::Set(U(), 2 * order::exponent_bias - 1));
    run = hn::Mul(run, power_with(hn::Sub(hn::Set(U(), 2 * order::exponent_bias), field)));
    exponent_ =
        hn::Add(exponent_, hn::Sub(hn::BitCast(I(), field), hn::Set(I(), order::exponent_bias)));
    spread();
  }

 private:
  static HWY_INLINE V power_with(hn::Vec<U> field) {
    return hn::BitCast(D(), hn::ShiftLeft<order::fraction_bits>(field));
  }

  HWY_INLINE void spread() {
    constexpr std::int64_t far = 2040;  // takes any partial out of range, and each half is normal
    const auto exponent = hn::Max(hn::Min(exponent_, hn::Set(I(), far)), hn::Set(I(), -far));
    const auto fields = hn::BitCast(U(), hn::Add(exponent, hn::Set(I(), 2 * order::exponent_bias)));
    const auto half = hn::ShiftRight<1>(fields);
    scale_ = hn::Mul(mantissa_, power_with(half));
    power_ = power_with(hn::Sub(fields, half));
    idle_ = false;
  }

  hn::Vec<I> exponent_;
  V mantissa_, scale_, power_;
  bool idle_ = true;
};

/// A form for factors of any size, each with its exponent apart.
template <class E>
struct scaled_form : scaled_vectors<tag<double, widest_bytes>> {
  using mantissas = in_vectors<vector_operator<multiplies, double>, double, E, widest_bytes>;
  using value_type = double;
  using stored_type = E;
  using V = partial;

  static constexpr std::size_t width = mantissas::width;

  static HWY_INLINE V all(double value) { return filled(order::split(value)); }
  static HWY_INLINE V last(const V& v) {
    return {broadcast_last(v.mantissa), broadcast_last(v.exponent)};
  }
  static HWY_INLINE V prefixes(const E* from) {
    const V v = lift(mantissas::load(from));
    return {scan_lanes<vector_operator<multiplies, double>>(v.mantissa),
            scan_lanes<vector_operator<plus, double>>(v.exponent)};
  }
  static HWY_INLINE void store(const V& v, E* to) { mantissas::store(lower<E>(v), to); }
};

template <class Form>
using scaled_carry = plain_carry<multiplies, Form>;

template <class Form>
using scaled_scan = blockwise_scan<scaled_carry, Form>;
template <class Form>
using sum_scan = blockwise_scan<sum_carry, Form>;
template <class Form>
using product_scan = blockwise_scan<product_carry, Form>;

template <class T>
struct sum_batch {
  static HWY_FLATTEN std::size_t run(const detail::slice_run& slices,
                                     const detail::batch<T>& work) {
    return scan_batch<sum_scan, form_for<plus, T>>(slices, work, work.most);
  }

  static HWY_FLATTEN bool run_rows([[maybe_unused]] const detail::row_batch<T>& rows) {
    if constexpr (vectorises<plus, T>)
      return scan_blocks_in_lanes<sum_scan, form_for<plus, T>, plus>(rows, -T(0), true);
    return false;
  }

  static constexpr detail::batch_kernels<T> table{run, run_rows, packed_length<plus, T>};
};

template <class E>
struct product_batch {
  using form = in_vectors<vector_operator<multiplies, double>, double, E>;
  using wide_form = in_vectors<vector_operator<multiplies, double>, double, E, widest_bytes>;

  static HWY_FLATTEN std::size_t run(const detail::slice_run& slices,
                                     const detail::batch<E, double>& work) {
    const int range = factor_range(slices.starts != nullptr ? order::block_size : slices.length);
    const std::size_t most = moderate_factors(work.in, work.most, range);
    const std::size_t done = scan_batch<product_scan, wide_form>(slices, work, most);
    return done > 0 || most == work.most
               ? done
               : scan_batch<scaled_scan, scaled_form<E>>(slices, work, work.most);
  }

  static HWY_FLATTEN bool run_rows([[maybe_unused]] const detail::row_batch<E, double>& rows) {
    if constexpr (form::width > 1) {
      const auto moderate = [range = factor_range(rows.length)](const E* x, std::size_t n)
                                HWY_ATTR { return moderate_factors(x, n, range) == n; };
      const bool plain_init =
          rows.init == nullptr || moderate_factors(rows.init, 1, 1021 - 896) == 1;
      return all_inputs(rows, moderate) &&
             scan_blocks_in_lanes<product_scan, form, multiplies>(rows, 1.0, plain_init);
    }
    return false;
  }

  static constexpr detail::batch_kernels<E, double> table{run, run_rows,
                                                          packed_length<multiplies, double>};
};

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::detail {

template <class T>
const batch_kernels<T>& batch_kernels_for(order::sum<T>) {
  using namespace simd;
  return *UPSWEEP_DISPATCH(sum_batch<T>::table);
}

template const batch_kernels<float>& batch_kernels_for(order::sum<float>);
template const batch_kernels<double>& batch_kernels_for(order::sum<double>);
template const batch_kernels<std::complex<float>>& batch_kernels_for(
    order::sum<std::complex<float>>);
template const batch_kernels<std::complex<double>>& batch_kernels_for(
    order::sum<std::complex<double>>);

const batch_kernels<double>& batch_kernels_for(order::product<double>) {
  using namespace simd;
  return *UPSWEEP_DISPATCH(product_batch<double>::table);
}

const batch_kernels<std::complex<double>>& batch_kernels_for(order::product<std::complex<double>>) {
  using namespace simd;
  return *UPSWEEP_DISPATCH(complex_product_batch::table);
}

const batch_kernels<float, double>& float_product_batch_kernels() {
  using namespace simd;
  return *UPSWEEP_DISPATCH(product_batch<float>::table);
}

}  // namespace upsweep::detail
#endif
