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
template <class V, class F, class T = hn::TFromV<V>>
HWY_INLINE V by_lane(V a, V b, const F& f) {
  T left[lanes<T>];
  T right[lanes<T>];
  hn::StoreU(a, tag<T>(), left);
  hn::StoreU(b, tag<T>(), right);
#pragma GCC unroll 1
  for (std::size_t k = 0; k < lanes<T>; ++k) right[k] = f(left[k], right[k]);
  return hn::LoadU(tag<T>(), right);
}

template <class T>
struct sum_lanes : lane_algebra<T> {
  using V = vector<T>;
  static constexpr grouping groups = grouping::compensated;

  static HWY_INLINE V combine(V a, V b) { return hn::Add(a, b); }
  static HWY_INLINE V zero() { return hn::Set(tag<T>(), -T(0)); }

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

template <class Signature>
constexpr column_kernel rounding_column_kernel = column_kernel_of<log_sum_lanes>;
template <class E>
constexpr column_kernel rounding_column_kernel<E(plus)> = column_kernel_of<sum_lanes<E>>;
template <class E>
constexpr column_kernel rounding_column_kernel<E(multiplies)> =
    product_kernel_of<unscaled_lanes<E>, scaled_lanes<E>>;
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
