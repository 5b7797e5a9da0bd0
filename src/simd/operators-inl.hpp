// The vector forms of the catalogues' operators and element types, each from the end of its own
// header. Included once for each instruction set.

#include <concepts>

#include <upsweep/operators/catalogue.hpp>

#include "simd/block-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

/// Op on vectors of T, with the bits of the scalar code. It may have `combine(a, b)`, `lift(v)`,
/// `float_keys`, a form of its own in which a scan combines floats, and `lane`, the type of the
/// lanes where T is no plain number.
template <class Op, class T>
struct vector_form {};

/// For an element type that is stored narrow: `widen(d, bits)` and `narrow(d, v)`, between vectors
/// of its compute type and of unsigned integers that hold its bits.
template <class E>
struct vector_conversion {
  static constexpr bool missing = true;
};

#define UPSWEEP_VECTOR_FORMS
#include <upsweep/elements/catalogue.hpp>
#include <upsweep/operators/catalogue.hpp>
#undef UPSWEEP_VECTOR_FORMS

template <class E>
concept has_vector_conversion = !requires {
  vector_conversion<E>::missing;
};

/// One lane gains nothing from vector code.
template <class Op, class T>
concept vectorises = HWY_TARGET != HWY_SCALAR&& std::is_arithmetic_v<T>&& requires {
  &vector_form<Op, T>::template combine<vector<T>>;
};

template <class Op, class T>
struct plain_keys : vector_form<Op, T> {
  template <class V>
  static HWY_INLINE V encode(V v) {
    return v;
  }
  template <class V>
  static HWY_INLINE V decode(V v) {
    return v;
  }
};

template <class Op, class T>
auto keys_for() {
  if constexpr (std::floating_point<T> && requires { typename vector_form<Op, T>::float_keys; }) {
    return typename vector_form<Op, T>::float_keys();
  } else {
    return plain_keys<Op, T>();
  }
}

/// What a scan uses: combine() takes vectors that encode() made, and decode() gives values back.
template <class Op, class T>
using vector_operator = decltype(keys_for<Op, T>());

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
