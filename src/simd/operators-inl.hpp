// The vector forms of the catalogues' operators and element types, each from the end of its own
// header. Included once for each instruction set.

#include <concepts>

#include <upsweep/operators/catalogue.hpp>

#include "simd/block-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

/// Op on vectors of T, with the bits of the scalar code. It may have `combine(a, b)`, `lift(v)`,
/// `neutral<V>()`, which as an operand changes no bit, `float_keys`, a form of its own in which a
/// scan combines floats, and `lane`, the type of the lanes where T is no plain number.
template <class Op, class T>
struct vector_form {};

/// For an element type that is stored narrow: `widen(d, bits)` and `narrow(d, v)`, between vectors
/// of its compute type and of unsigned integers that hold its bits.
template <class E>
struct vector_conversion;

/// The base of a form that combines values as they are.
struct unencoded {
  template <class V>
  static HWY_INLINE V encode(V v) {
    return v;
  }
  template <class V>
  static HWY_INLINE V decode(V v) {
    return v;
  }
};

#define UPSWEEP_VECTOR_FORMS
#include <upsweep/elements/catalogue.hpp>
#include <upsweep/operators/catalogue.hpp>
#undef UPSWEEP_VECTOR_FORMS

/// One lane gains nothing from vector code.
template <class Op, class T>
concept vectorises = HWY_TARGET != HWY_SCALAR&& std::is_arithmetic_v<T>&& requires {
  &vector_form<Op, T>::template combine<vector<T>>;
};

/// What a scan uses: combine() takes vectors that encode() made, and decode() gives values back.
template <class Op, class T>
struct vector_operator : vector_form<Op, T>, unencoded {};

template <class Op, std::floating_point T>
requires requires { typename vector_form<Op, T>::float_keys; }
struct vector_operator<Op, T> : vector_form<Op, T>::float_keys {};

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
