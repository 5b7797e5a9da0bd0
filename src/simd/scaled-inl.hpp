// order::product_algebra on vectors of doubles, with no branches: for factors of any size.
// Included once for each instruction set, after <hwy/highway.h>.

#include <concepts>

#include <upsweep/detail/numbers.hpp>
#include <upsweep/order/scaled.hpp>

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

#if HWY_TARGET == HWY_AVX3
/// Steps that are one or two instructions under AVX-512, and that Highway 1.0 has no names for.
struct exponent_instructions {
  using half = hn::Vec256<double>;
  using whole = hn::Vec512<double>;

  /// The exponents of `v`, kept within those of `bound` and its negative, even for a NaN.
  static HWY_INLINE half exponents(half v, half bound) {
    return {_mm256_range_pd(_mm256_getexp_pd(v.raw), bound.raw, least_magnitude)};
  }
  static HWY_INLINE whole exponents(whole v, whole bound) {
    return {_mm512_range_pd(_mm512_getexp_pd(v.raw), bound.raw, least_magnitude)};
  }

  /// v * 2^exponent, rounded once.
  static HWY_INLINE half scale(half v, half exponent) {
    return {_mm256_scalef_pd(v.raw, exponent.raw)};
  }
  static HWY_INLINE whole scale(whole v, whole exponent) {
    return {_mm512_scalef_pd(v.raw, exponent.raw)};
  }

  static constexpr int least_magnitude = 2;
};
#endif

/// A block of lifted factors and four tidy carries may be combined before they are lowered.
template <class D>
struct scaled_vectors {
  using V = hn::Vec<D>;

  struct partial {
    V mantissa;
    V exponent;  // a whole number
  };

  static HWY_INLINE partial filled(const order::scaled<double>& value) {
    return {all(value.mantissa), all(static_cast<double>(value.exponent))};
  }

  static HWY_INLINE partial combine(const partial& a, const partial& b) {
    return {hn::Mul(a.mantissa, b.mantissa), hn::Add(a.exponent, b.exponent)};
  }

  /// The mantissa is in [2^-52, 4), unless it is zero, infinite or NaN, whatever its exponent.
  static HWY_INLINE partial lift(V v) {
#if HWY_TARGET == HWY_AVX3
    const V exponent = exponent_instructions::exponents(v, all(1022));
    return {exponent_instructions::scale(v, hn::Neg(exponent)), exponent};
#else
    const V power = hn::And(v, all(detail::highest<double>));
    const auto field = hn::BitCast(words(), within(power, 0x1p-1022, 0x1p1022));
    const auto inverse = hn::Sub(hn::BitCast(words(), all(0x1p1023)), field);
    const auto low_bits = hn::ShiftRight<order::fraction_bits>(field);
    return {hn::Mul(v, hn::BitCast(D(), inverse)),
            hn::Sub(hn::Or(hn::BitCast(D(), low_bits), all(0x1p52)), all(bias))};
#endif
  }

  static HWY_INLINE partial tidy(const partial& p) {
    const partial split = lift(p.mantissa);
    return {split.mantissa, hn::Add(split.exponent, p.exponent)};
  }

  /// E is the type of the factors and the outputs.
  template <class E = double>
  static HWY_INLINE V lower(const partial& p) {
    if constexpr (std::same_as<E, float>) {  // no mantissa is then below 2^-4
      return hn::Mul(p.mantissa, power_of_two(within(p.exponent, -500, 500)));
    }
    // A product that underflows is slow on many processors, so one that is sure to takes a zero.
    const auto vanishes = hn::And(hn::Lt(p.exponent, all(-1120)),
                                  hn::Lt(hn::Abs(p.mantissa), all(detail::highest<double>)));
#if HWY_TARGET == HWY_AVX3
    return exponent_instructions::scale(
        hn::IfThenElse(vanishes, hn::And(p.mantissa, all(-0.0)), p.mantissa), p.exponent);
#else
    // The first of two steps leaves the normal range only where the second gives infinity.
    const V second = within(p.exponent, -1000, 1000);
    const V first = within(hn::Sub(p.exponent, second), -120, 1000);
    return hn::Mul(hn::Mul(p.mantissa, power_of_two(first)),
                   hn::IfThenZeroElse(vanishes, power_of_two(second)));
#endif
  }

 private:
  using words = hn::RebindToUnsigned<D>;

  // Adding this to an exponent leaves its field in the low bits.
  static constexpr double bias = 0x1p52 + order::exponent_bias;

  static HWY_INLINE V all(double value) { return hn::Set(D(), value); }
  static HWY_INLINE V within(V v, double low, double high) {
    return hn::Min(hn::Max(v, all(low)), all(high));
  }
  static HWY_INLINE V power_of_two(V exponent) {
    const auto field = hn::BitCast(words(), hn::Add(exponent, all(bias)));
    return hn::BitCast(D(), hn::ShiftLeft<order::fraction_bits>(field));
  }
};

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
