// Scans along one axis of an N-dimensional array: a strided view, an Eigen object or an mdspan.
// Each slice, which is one line of the array along that axis, gets the bits it would get alone.
//
// The output may be the same view as the input. Shapes that differ, an axis that does not exist
// or an overlap throw std::invalid_argument before anything is written.
#pragma once

#include <upsweep/detail/scan/axis_kernels.hpp>
#include <upsweep/scan/scan.hpp>
#include <upsweep/scan/shaped.hpp>
#include <upsweep/scan/strided.hpp>

namespace upsweep {
namespace detail {

template <class In, class Out, class Op>
using shaped_scan_t = calculation_t<shaped_value_t<In>, shaped_value_t<Out>, Op>;

template <class Op, class In, class Out, class Init = void>
concept scans_shaped = calculates<Op, shaped_value_t<In>, shaped_value_t<Out>, Init>;

template <class In, class Out, class Op, class Init>
void scan_axis_from(threads limit, const strided<In>& x, const strided<Out>& y, axis along, Op op,
                    const Init& init, bool exclusive) {
  detail::with_init<std::remove_const_t<In>, Out, Op>(init, exclusive, [&](const auto& start) {
    detail::scan_axis(limit, x, y, along, std::move(op), std::addressof(start), exclusive);
  });
}

}  // namespace detail

/// The inclusive scan of each slice along an axis.
template <shaped_array In, shaped_output Out, detail::scans_shaped<In, Out> Op = plus>
void inclusive_scan(threads limit, In&& x, Out&& y, axis along, Op op = {}) {
  detail::scan_axis(limit, upsweep::as_strided(x), upsweep::as_strided(y), along, std::move(op),
                    detail::no_init<detail::shaped_scan_t<In, Out, Op>>, false);
}

/// The same, with `init` before each slice.
template <shaped_array In, shaped_output Out, class Op,
          class Init = detail::shaped_scan_t<In, Out, Op>>
requires detail::scans_shaped<Op, In, Out, Init>
void inclusive_scan(threads limit, In&& x, Out&& y, axis along, Op op, const Init& init) {
  detail::scan_axis_from(limit, upsweep::as_strided(x), upsweep::as_strided(y), along,
                         std::move(op), init, false);
}

/// The exclusive scan of each slice along an axis, from `init`.
template <shaped_array In, shaped_output Out, class Op = plus,
          class Init = detail::shaped_scan_t<In, Out, Op>>
requires detail::scans_shaped<Op, In, Out, Init>
void exclusive_scan(threads limit, In&& x, Out&& y, axis along, const Init& init, Op op = {}) {
  detail::scan_axis_from(limit, upsweep::as_strided(x), upsweep::as_strided(y), along,
                         std::move(op), init, true);
}

// The same calls, on the default number of threads.

template <shaped_array In, shaped_output Out, detail::scans_shaped<In, Out> Op = plus>
void inclusive_scan(In&& x, Out&& y, axis along, Op op = {}) {
  upsweep::inclusive_scan(threads(), x, y, along, std::move(op));
}

template <shaped_array In, shaped_output Out, class Op,
          class Init = detail::shaped_scan_t<In, Out, Op>>
requires detail::scans_shaped<Op, In, Out, Init>
void inclusive_scan(In&& x, Out&& y, axis along, Op op, const Init& init) {
  upsweep::inclusive_scan(threads(), x, y, along, std::move(op), init);
}

template <shaped_array In, shaped_output Out, class Op = plus,
          class Init = detail::shaped_scan_t<In, Out, Op>>
requires detail::scans_shaped<Op, In, Out, Init>
void exclusive_scan(In&& x, Out&& y, axis along, const Init& init, Op op = {}) {
  upsweep::exclusive_scan(threads(), x, y, along, init, std::move(op));
}

}  // namespace upsweep
