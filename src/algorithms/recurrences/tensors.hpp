// A recurrence along an axis and its gradient, on arrays whose types are known only at run time.
#pragma once

#include <upsweep/detail/elements/any_array.hpp>
#include <upsweep/detail/scan/layout.hpp>
#include <upsweep/parallel/threads.hpp>

namespace upsweep::detail::recurrence {

/// A view of any rank, with at least one element.
struct tensor {
  any_array elements;  // indexed by distance from the first
  layout form;

  [[nodiscard]] tensor flipped(std::size_t axis) const;
  /// `count` elements along `axis`, from number `first`.
  [[nodiscard]] tensor narrowed(std::size_t axis, std::size_t first, std::size_t count) const;
};

// In both calls the elements are real or complex floats. Those of 16 bits are computed in `float`,
// which `a` and `initial` may then have. The arrays have one shape, but `initial` has length 1
// along the axis, or one element; null stands for zeros. Each output is apart from all else.

/// y[i] = a[i] * y[i-1] + b[i], with the bits of linear_recurrence().
void solve_tensors(threads limit, const tensor& a, const tensor& b, const tensor* initial,
                   const tensor& y, std::size_t axis);

/// What the gradient of `a` needs. `y` and `of_a` have the type and layout of `of_b`.
struct coefficient_gradient {
  any_array y;
  const tensor* initial;
  any_array of_a;
};

/// The adjoint recurrence, of_b[i] = a[i+1] * of_b[i+1] + of_y[i]. With `also`, each block of it
/// gives of_a[i] = of_b[i] * conj(y[i-1]) while it is in cache, and the result says whether all of
/// `of_b` is finite before it is rounded to its type.
bool solve_adjoint(threads limit, const tensor& a, const tensor& of_y, const tensor& of_b,
                   std::size_t axis, const coefficient_gradient* also);

}  // namespace upsweep::detail::recurrence
