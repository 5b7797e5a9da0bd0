// Products. Only an output is ever rounded to a float's range, so a zero or an infinity in the
// result is true of the product itself.
#ifndef UPSWEEP_OPERATORS_MULTIPLIES_HPP
#define UPSWEEP_OPERATORS_MULTIPLIES_HPP

#include <functional>
#include <limits>

#include <upsweep/operators/traits.hpp>
#include <upsweep/order/nested.hpp>
#include <upsweep/order/scaled.hpp>

namespace upsweep {

/// a * b. Signed integers wrap. A floating-point product is never fused with a later sum.
struct multiplies {
  UPSWEEP_ANY_CALLEE
  template <class T>
  UPSWEEP_HOST_DEVICE constexpr T operator()(const T& a, const T& b) const {
    if constexpr (detail::integer<T>) {
      using U = detail::wrapping_t<T>;
      return static_cast<T>(static_cast<U>(a) * static_cast<U>(b));
    } else if constexpr (std::same_as<T, bool>) {
      return a && b;
    } else {
      return static_cast<T>(detail::times(a, b));
    }
  }
};

namespace order {

/// Scaling by a power of two changes no rounding, so the bits do not depend on when a mantissa is
/// tidied, as long as it stays normal. Each factor at most halves it.
template <class T>
struct product_algebra {
  using value_type = T;
  using partial_type = scaled<T>;
  using block_type = sklansky_block<partial_type>;

  UPSWEEP_ANY_CALLEE
  UPSWEEP_HOST_DEVICE static partial_type lift(const T& value) { return split(value); }
  UPSWEEP_ANY_CALLEE
  UPSWEEP_HOST_DEVICE static T lower(const partial_type& partial) { return unsplit(partial); }
  UPSWEEP_ANY_CALLEE
  UPSWEEP_HOST_DEVICE static partial_type combine(const partial_type& a, const partial_type& b) {
    return {times(a.mantissa, b.mantissa), a.exponent + b.exponent};
  }
  UPSWEEP_ANY_CALLEE
  UPSWEEP_HOST_DEVICE static partial_type tidy(const partial_type& partial) {
    return split(partial.mantissa, partial.exponent);
  }
};

/// Splitting a `long double` is a slow call. Its range has room for a block and the carries at
/// 2^512 each, so a value as near to one as that stays whole. So does a complex one, if each part
/// is that near or zero.
template <class T>  // so that device code, which has no long double, never instantiates it
struct long_product_algebra : product_algebra<T> {
  using typename product_algebra<T>::partial_type;

  static partial_type lift(const T& value) { return tidy({value, 0}); }
  static T lower(const partial_type& partial) {
    return partial.exponent == 0 ? partial.mantissa : unsplit(partial);
  }
  static partial_type tidy(const partial_type& partial) {
    if (stays_whole(partial.mantissa)) [[likely]]
      return partial;
    return split(partial.mantissa, partial.exponent);
  }

 private:
  using part = detail::part_t<T>;

  static bool stays_whole(part value) {
    constexpr double far = std::numeric_limits<part>::max_exponent < 16384 ? 1 : 0x1p512;
    const part size = std::fabs(value);
    return size < far && (size > 1 / far || size == 0);
  }
  static bool stays_whole(const std::complex<part>& value) {
    return stays_whole(value.real()) && stays_whole(value.imag());
  }
};

template <class T>
using product_algebra_for = std::conditional_t<std::same_as<detail::part_t<T>, long double>,
                                               long_product_algebra<T>, product_algebra<T>>;

/// The lesser part of a complex mantissa may be subnormal, so each product is tidied.
template <class T>
struct complex_product_algebra : product_algebra_for<std::complex<T>> {
  using untidy = product_algebra_for<std::complex<T>>;
  using typename untidy::partial_type;

  static partial_type combine(const partial_type& a, const partial_type& b) {
    return untidy::tidy(untidy::combine(a, b));
  }
};

/// Complex numbers have no order to keep, and so take the grouping with fewer products.
template <class T>
using product =
    std::conditional_t<detail::complex_number<T>, tiled<complex_product_algebra<detail::part_t<T>>>,
                       nested<product_algebra_for<T>>>;

}  // namespace order

template <detail::scalar T>
struct operator_traits<multiplies, T> {
  static constexpr bool exact = detail::any_integer<T>;
  static constexpr bool commutative = true;
  static constexpr bool wraps = true;
  static constexpr bool grows = true;
  static constexpr bool costly = detail::complex_number<T>;
  // A product of `float` is computed in `double`, and each output is rounded once.
  using order_type = order::product<detail::at_least_double_t<T>>;

  UPSWEEP_ANY_CALLEE
  UPSWEEP_HOST_DEVICE static constexpr T identity() { return T(1); }
};

template <>
struct detail::own_operator<std::multiplies> : std::type_identity<multiplies> {};

}  // namespace upsweep

#endif

#ifdef UPSWEEP_VECTOR_FORMS
// Highway 1.0.3 multiplies integers of 16 and 32 bits on every target, and no others.
template <class T>
requires(std::floating_point<T> || sizeof(T) == 2 ||
         sizeof(T) == 4) struct vector_form<multiplies, T> {
  template <class V>
  static HWY_INLINE V combine(V a, V b) {
    return hn::Mul(a, b);
  }

  template <class V>
  static HWY_INLINE V neutral() {
    return hn::Set(hn::DFromV<V>(), 1);
  }
};
#endif
