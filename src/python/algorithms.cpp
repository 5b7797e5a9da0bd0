// Recurrences, polynomials and sparse products. All the arrays of one call have one type.
#include <optional>

#include <upsweep/algorithms/polynomial.hpp>
#include <upsweep/algorithms/recurrence_axis.hpp>
#include <upsweep/algorithms/spmv.hpp>

#include "python/module.hpp"

namespace upsweep::python {
namespace {

template <class... Others, class F>
void with_inexact_or(const array& result, const F& f) {
  require_kernel(with_type<double, float, std::complex<double>, std::complex<float>, Others...>(
      result.type().without_sign(), f));
}

/// A Python number comes repeated in an array of doubles, also among floats.
template <class T>
void solve_slices(threads limit, const array& a, const array& b, const array& initial,
                  const array& y, axis along, bool stoppable) {
  using operand = detail::recurrence::operand<T>;
  std::optional<strided<const T>> views[3];
  const auto operand_of = [](const array& from, std::optional<strided<const T>>& view) {
    if (from.type().size == sizeof(T)) return operand(view.emplace(from.view<const T>()));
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
  with_inexact_or<std::uint64_t>(y, [&]<class T>(T) {
    solve_slices<T>(limit_of(count), a, b, initial, y, axis(dimension), stoppable);
  });
}

void evaluate_polynomial(const array& coefficients, const array& x, const array& y, int count) {
  with_inexact_or<std::uint64_t>(y, [&]<class T>(T) {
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
  with_inexact_or(y, [&]<class T>(T) {
    require_kernel(with_type<std::int32_t, std::int64_t>(columns.type(), [&]<class Index>(Index) {
      const auto starts = row_starts.span<const Index>();
      const auto where = columns.span<const Index>();
      const auto entries = values.span<const T>();
      const auto in = x.span<const T>();
      const auto out = y.span<T>();
      without_gil(
          entries.size() + out.size(),
          [&] { spmv(limit_of(count), starts, where, entries, in, out); }, stoppable);
    }));
  });
}

}  // namespace

void bind_algorithms(nb::module_& core) {
  core.def("linear_recurrence", solve_recurrence);
  core.def("polyval", evaluate_polynomial);
  core.def("spmv", multiply_csr);
}

}  // namespace upsweep::python
