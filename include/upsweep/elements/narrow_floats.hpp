// Floats of 16 bits: stored narrow, computed in `float`, and rounded once for each output.
#ifndef UPSWEEP_ELEMENTS_NARROW_FLOATS_HPP
#define UPSWEEP_ELEMENTS_NARROW_FLOATS_HPP

#include <cstdint>
#include <limits>
#include <type_traits>

#include <upsweep/elements/traits.hpp>

namespace upsweep {

/// A sign, an exponent and `Fraction` bits, laid out as in IEEE 754. Conversions work on the bits,
/// so no compiler flag or floating-point mode changes them. They make a NaN quiet.
template <int Fraction>
struct narrow_float {
  std::uint16_t bits;

  narrow_float() = default;

  /// Rounds to nearest, and ties to even. Any number but a `float` goes through `double`.
  template <detail::real_scalar V>
  UPSWEEP_HOST_DEVICE explicit narrow_float(V value)
      : bits(rounded(
            static_cast<std::conditional_t<std::same_as<V, float>, float, double>>(value))) {}

  UPSWEEP_HOST_DEVICE operator float() const {
    const std::uint32_t size = bits & 0x7fffU;
    std::uint32_t wide = size << (23 - Fraction);
    if (size >= infinity) {
      wide |= size > infinity ? 0x7fc00000U : 0x7f800000U;
    } else if (bias == 127 || size >> Fraction != 0) {
      wide += (127U - bias) << 23;
    } else if constexpr (bias != 127) {  // a subnormal, which is a normal float
      constexpr float least = 1.0F / (1U << (bias - 1 + Fraction));
      wide = detail::bit_cast<std::uint32_t>(static_cast<float>(size) * least);
    }
    return detail::bit_cast<float>(wide | (bits & 0x8000U) << 16);
  }

 private:
  static constexpr int bias = (1 << (14 - Fraction)) - 1;
  static constexpr unsigned infinity = 0x7fffU >> Fraction << Fraction;

  template <class F>
  UPSWEEP_HOST_DEVICE static std::uint16_t rounded(F value) {
    using U = detail::unsigned_of<sizeof(F)>;
    constexpr int fraction = std::numeric_limits<F>::digits - 1;
    constexpr int wide_bias = std::numeric_limits<F>::max_exponent - 1;
    const U all = detail::bit_cast<U>(value);
    const U size = all << 1 >> 1;
    U result = 0;
    if (detail::is_nan(value)) {
      result = (size >> (fraction - Fraction) & 0x7fff) | infinity | 1U << (Fraction - 1);
    } else {
      const int field = size >> fraction != 0 ? static_cast<int>(size >> fraction) : 1;
      const U mantissa = size - (static_cast<U>(field - 1) << fraction);  // with its leading one
      const int exponent = field - 1 - wide_bias + bias;                  // below 0 for a subnormal
      const int lost = fraction - Fraction + (exponent < 0 ? -exponent : 0);
      if (lost <= fraction + 1)
        result = (mantissa + (U{1} << (lost - 1)) - 1 + (mantissa >> lost & 1)) >> lost;
      if (exponent > 0) result += static_cast<U>(exponent) << Fraction;
      if (result > infinity) result = infinity;
    }
    return static_cast<std::uint16_t>(result | (all >> (8 * sizeof(U) - 16) & 0x8000));
  }
};

using float16 = narrow_float<10>;  ///< IEEE 754 binary16
using bfloat16 = narrow_float<7>;  ///< the upper half of a `float`

template <int Fraction>
struct element_traits<narrow_float<Fraction>> {
  using compute_type = float;
};

}  // namespace upsweep

#endif

#if defined(UPSWEEP_VECTOR_FORMS) && HWY_TARGET != HWY_SCALAR
#if HWY_TARGET != HWY_SSE4  // which has no instruction, and Highway's stand-in does not round
template <>
struct vector_conversion<float16> {
  template <class D, class V>
  static HWY_INLINE hn::Vec<D> widen(D d, V bits) {
    return hn::PromoteTo(d, hn::BitCast(hn::Rebind<hwy::float16_t, D>(), bits));
  }
  template <class D, class V>
  static HWY_INLINE hn::Vec<D> narrow(D d, V v) {
    return hn::BitCast(d, hn::DemoteTo(hn::Rebind<hwy::float16_t, D>(), v));
  }
};
#endif

// Highway 1.0.3's own conversion truncates.
template <>
struct vector_conversion<bfloat16> {
  template <class D, class V>
  static HWY_INLINE hn::Vec<D> widen(D d, V bits) {
    const auto v =
        hn::BitCast(d, hn::ShiftLeft<16>(hn::PromoteTo(hn::RebindToUnsigned<D>(), bits)));
    return hn::IfThenElse(hn::IsNaN(v), quiet(v), v);
  }
  template <class D, class V>
  static HWY_INLINE hn::Vec<D> narrow(D d, V v) {
    const hn::Rebind<std::uint32_t, D> words;
    const auto bits = hn::BitCast(words, v);
    const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(words, 1));
    const V rounded =
        hn::BitCast(hn::DFromV<V>(), hn::Add(hn::Add(bits, hn::Set(words, 0x7fff)), odd));
    const V kept = hn::IfThenElse(hn::IsNaN(v), quiet(v), rounded);
    return hn::TruncateTo(d, hn::ShiftRight<16>(hn::BitCast(words, kept)));
  }

 private:
  template <class V, class D = hn::DFromV<V>>
  static HWY_INLINE V quiet(V v) {
    return hn::Or(v, hn::BitCast(D(), hn::Set(hn::RebindToUnsigned<D>(), 0x400000)));
  }
};
#endif
