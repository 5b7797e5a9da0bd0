// The order of floating-point products.
#pragma once

#include <upsweep/order/scaled.hpp>
#include <upsweep/order/tiled.hpp>

namespace upsweep::order {

/// Only an output is ever rounded to T's range, so a zero or an infinity in the result is true of
/// the product itself.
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
    return split(times(a.mantissa, b.mantissa), a.exponent + b.exponent);
  }
};

template <class T>
using product = tiled<product_algebra<T>>;

}  // namespace upsweep::order
