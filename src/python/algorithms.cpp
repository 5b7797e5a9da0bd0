// Recurrences, polynomials and sparse products. All the arrays of one call have one type.
#include <optional>

#include <upsweep/algorithms/polynomial.hpp>
#include <upsweep/algorithms/recurrence_axis.hpp>
#include <upsweep/algorithms/spmv.hpp>

#include "python/module.hpp"

namespace upsweep::python {
namespace {

/// Calls `f(T{})` with the type to compute `result` in: its own, or unsigned for a 64-bit integer.
template <class F>
void with_arithmetic(const array& result, const F& f) {
  with_type_of(result, [&]<class T>(T) {
    if constexpr (detail::sparse_scalar<T>) f(signless_t<T>{});
    return detail::sparse_scalar<T>;
  });
}

/// A Python number comes repeated in an array of doubles, also among floats.
template <class T>
void solve_slices(threads limit, const array& a, const array& b, const array& initial,
                  const array& y, axis along, bool stoppable) {
  using operand = detail::recurrence::operand<T>;
  std::optional<strided<const T>> views[3];
  const auto operand_of = [&](const array& from, std::optional<strided<const T>>& view) {
    if (from.type() == y.type()) return operand(view.emplace(from.view<const T>()));
    return operand(*from.view<const detail::recurrence::precise_t<T>>().data());
  };
  const operand factors = operand_of(a, views[0]);
  const operand terms = operand_of(b, views[1]);
  const operand starts = operand_of(initial, views[2]);
  const auto out = y.view<T>();
  without_gil(
      y.size(), [&] { linear_recurrence(limit, factors, terms, out, along, starts); }, stoppable);
}

void solve_recurrence(const array& a, const array& b, const array& initial, const array& y,
                      int dimension, int count, bool stoppable) {
  if (y.size() == 0) return;
  with_arithmetic(y, [&]<class T>(T) {
    solve_slices<T>(limit_of(count), a, b, initial, y, axis(dimension), stoppable);
  });
}

void evaluate_polynomial(const array& coefficients, const array& x, const array& y, int count) {
  with_arithmetic(y, [&]<class T>(T) {
    const auto terms = coefficients.span<const T>();
    const auto points = x.span<const T>();
    const auto out = y.span<T>();
    without_gil(terms.size() * points.size() + points.size(),
                [&] { polyval(limit_of(count), terms, points, out); });
  });
}

/// The row starts and the columns have one type.
void multiply_csr(const array& row_starts, const array& columns, const array& values,
                  const array& x, const array& y, int count, bool stoppable) {
  const auto multiply = [&]<class T, class Index>(T, Index) {
    const auto starts = row_starts.span<const Index>();
    const auto where = columns.span<const Index>();
    const auto entries = values.span<const T>();
    const auto in = x.span<const T>();
    const auto out = y.span<T>();
    without_gil(
        entries.size() + out.size(),
        [&] { spmv(limit_of(count), starts, where, entries, in, out); }, stoppable);
  };
  with_arithmetic(y, [&](auto value) {
    columns.type() == element_of<std::int32_t> ? multiply(value, std::int32_t{})
                                               : multiply(value, std::int64_t{});
  });
}

}  // namespace

void bind_algorithms(nb::module_& core) {
  core.def("linear_recurrence", solve_recurrence);
  core.def("polyval", evaluate_polynomial);
  core.def("spmv", multiply_csr);
}

}  // namespace upsweep::python
