// The column kernels of floating-point sums, products and log-sum-exp.
#include "simd/targets.hpp"

#include <memory>

#include "scan/columns/job.hpp"

#include "simd/each_target.hpp"

#include "simd/operators-inl.hpp"

#include "scan/columns/bands-inl.hpp"

#include "scan/columns/products-inl.hpp"

#include "scan/columns/complex_products-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

/// `f` of each lane of two vectors.
template <class V, class F, class D = hn::DFromV<V>>
HWY_INLINE V by_lane(V a, V b, const F& f) {
  constexpr std::size_t size = hn::MaxLanes(D());
  hn::TFromD<D> left[size], right[size];
  hn::StoreU(a, D(), left);
  hn::StoreU(b, D(), right);
#pragma GCC unroll 1
  for (std::size_t k = 0; k < size; ++k) right[k] = f(left[k], right[k]);
  return hn::LoadU(D(), right);
}

template <class T, std::size_t Bytes>
struct sum_lanes : lane_algebra<T, T, Bytes> {
  using V = vector<T, Bytes>;
  static constexpr grouping groups = grouping::compensated;

  static HWY_INLINE V combine(V a, V b) { return hn::Add(a, b); }
  static HWY_INLINE V zero() { return hn::Set(tag<T, Bytes>(), -T(0)); }

  /// What rounding loses from a + b.
  static HWY_INLINE V error(V a, V b) {
    return by_lane(a, b, [](T x, T y) { return order::rounding_error(x, y, x + y); });
  }
};

/// order::log_sum_algebra. The compiler vectorises its branch-free exp and log.
struct log_sum_lanes : lane_algebra<double> {
  using scalar = order::log_sum::algebra;
  static constexpr grouping groups = grouping::serial_blocks;
  static constexpr bool cheap = false;

  struct partial {
    V peak;
    V rest;
  };

  static HWY_INLINE partial lift(V v) { return {v, hn::Zero(tag<double>())}; }
  static HWY_INLINE partial tidy(partial p) { return p; }
  static HWY_INLINE V lower(partial p) { return lower(p.peak, p.rest); }

  static HWY_INLINE partial combine(partial a, partial b) {
    const V weight = weigh(a.peak, b.peak);
    const auto rises = hn::Gt(b.peak, a.peak);
    const V lesser = hn::Add(hn::Set(tag<double>(), 1), hn::IfThenElse(rises, a.rest, b.rest));
    return {hn::IfThenElse(rises, b.peak, a.peak),
            hn::Add(hn::IfThenElse(rises, b.rest, a.rest), hn::Mul(lesser, weight))};
  }

 private:
  static HWY_FLATTEN HWY_NOINLINE V weigh(V a, V b) {
    return by_lane(a, b, [](double x, double y) { return scalar::weigh(x, y); });
  }
  static HWY_FLATTEN HWY_NOINLINE V lower(V peak, V rest) {
    return by_lane(peak, rest, [](double x, double y) { return scalar::lower({x, y}); });
  }
};

template <class E, std::size_t Bytes>
constexpr column_kernel real_product_columns =
    product_kernel_of<unscaled_lanes<E, Bytes>, scaled_lanes<E, Bytes>>;

template <class Signature>
constexpr column_kernel rounding_column_kernel = column_kernel_of<log_sum_lanes>;
template <class E>
constexpr column_kernel rounding_column_kernel<E(plus)> =
    by_width<column_kernel_of<sum_lanes<E, usual_bytes>>,
             column_kernel_of<sum_lanes<E, widest_bytes>>, lanes<E, widest_bytes>>;
template <class E>
constexpr column_kernel rounding_column_kernel<E(multiplies)> =
    by_width<real_product_columns<E, usual_bytes>, real_product_columns<E, widest_bytes>,
             lanes<double, widest_bytes>>;
template <class T>
constexpr column_kernel rounding_column_kernel<std::complex<T>(multiplies)> =
    complex_product_columns;

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::simd {

template <class Op, class E>
const column_kernel* rounding_columns() {
  using signature = E(Op);
  return UPSWEEP_DISPATCH(rounding_column_kernel<signature>);
}

template const column_kernel* rounding_columns<plus, float>();
template const column_kernel* rounding_columns<plus, double>();
template const column_kernel* rounding_columns<multiplies, float>();
template const column_kernel* rounding_columns<multiplies, double>();
template const column_kernel* rounding_columns<multiplies, std::complex<double>>();
template const column_kernel* rounding_columns<log_sum_exp, double>();

}  // namespace upsweep::simd
#endif
