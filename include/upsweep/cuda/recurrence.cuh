// The first-order linear recurrence in device memory, with the bits of the CPU's.
//
// The rules of scan.cuh apply. `y` may be `a` or `b`, which costs a second reading of the inputs.
// Where coefficients above one would amplify the error of regrouping, the rest of the array gets
// the plain loop's values, from a single thread.
#pragma once

#include <cstddef>

#include <upsweep/detail/cuda/calls.cuh>

namespace upsweep::cuda {

/// The scratch that a recurrence of up to `n` elements needs: about 230 bytes for each 4,096.
[[nodiscard]] inline std::size_t recurrence_scratch_bytes(std::size_t n) {
  return detail::recurrence_bytes(n);
}

/// y[i] = a[i] * y[i-1] + b[i], where y[-1] is `initial`. Floats are computed in `double` unless
/// `initial` is a float too.
template <detail::one_of<float, double> T>
void linear_recurrence(const T* a, const T* b, T* y, std::size_t n, context where = {},
                       detail::exact_number initial = 0) {
  const detail::argument factors = detail::checked_argument("a", a, n);
  if (detail::fits<T>(initial.value)) {
    detail::launch_recurrence(a, factors, b, y, n, where, static_cast<T>(initial.value));
  } else {
    detail::launch_recurrence(a, factors, b, y, n, where, initial.value);
  }
}

/// y[i] = a * y[i-1] + b[i], where y[-1] is `initial`. Floats are computed in `double` unless the
/// values of `a` and `initial` are floats too.
template <detail::one_of<float, double> T>
void linear_recurrence(detail::exact_number a, const T* b, T* y, std::size_t n, context where = {},
                       detail::exact_number initial = 0) {
  const detail::argument none{"a", {}};
  if (detail::fits<T>(a.value) && detail::fits<T>(initial.value)) {
    detail::launch_recurrence(static_cast<T>(a.value), none, b, y, n, where,
                              static_cast<T>(initial.value));
  } else {
    detail::launch_recurrence(a.value, none, b, y, n, where, initial.value);
  }
}

}  // namespace upsweep::cuda
