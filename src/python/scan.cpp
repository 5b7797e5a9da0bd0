// cumsum and its relatives.
#include <nanobind/stl/string_view.h>

#include <upsweep/scan/axis.hpp>

#include "python/kernels.hpp"
#include "python/module.hpp"

namespace upsweep::python {
namespace {

template <class In, class Out, class Op>
void scan_as(threads limit, const array& x, const array& y, axis along, Op op, bool stoppable) {
  // Describing the slices would cost more than a short scan.
  if constexpr (std::same_as<In, Out> && sizeof(In) >= 4 && sizeof(detail::part_t<In>) <= 8) {
    if (x.packed() && y.packed()) {
      const auto in = x.span<const In>();
      const auto out = y.span<Out>();
      return without_gil(
          y.size(), [&] { upsweep::inclusive_scan(limit, in, out, op); }, stoppable);
    }
  }
  const auto in = x.view<const In>();
  const auto out = y.view<Out>();
  without_gil(
      y.size(), [&] { upsweep::inclusive_scan(limit, in, out, along, op); }, stoppable);
}

/// Returns false, with nothing written, if `x` must first be converted to the type of `y`.
/// Otherwise it begins by calling `first_writes`, which are built-in functions: between two
/// statements of Python, a signal's handler could end the call with `y` half written.
bool scan_array(std::string_view name, const array& x, const array& y, int dimension, int count,
                bool stoppable, const nb::tuple& first_writes) {
  if (!x.addressable()) return false;
  const threads limit = limit_of(count);
  const axis along(dimension);
  const auto begin = [&] {
    for (const nb::handle write : first_writes) write();
  };
  const auto compiled = [&]<class In, class Out>(In, Out, auto op) {
    begin();
    scan_as<In, Out>(limit, x, y, along, op, stoppable);
  };
  const auto extended = [&]<class Op>(Op) {
    const auto run = [&]<class T>(T) { compiled(T{}, T{}, Op{}); };
    if constexpr (detail::one_of<Op, plus, multiplies>) {
      return with_type<long double, std::complex<long double>>(y.type(), run);
    } else {
      return with_type<long double>(y.type(), run);
    }
  };
  return with_kernel(name, x.type(), y.type(), compiled) ||
         (x.type() == y.type() && with_operator(name, extended));
}

}  // namespace

void bind_scan(nb::module_& core) { core.def("scan", scan_array); }

}  // namespace upsweep::python
