// Scans along one axis of an N-dimensional array. Each slice, which is one line of the array along
// that axis, gets the bits it would get alone.
//
// The output may be the same view as the input. Shapes that differ, an axis that does not exist
// or an overlap throw std::invalid_argument before anything is written.
#pragma once

#include <upsweep/detail/scan/axis_kernels.hpp>
#include <upsweep/scan/scan.hpp>
#include <upsweep/scan/strided.hpp>

namespace upsweep {
namespace detail {

template <class In, class Out, class Op>
using strided_scan_t = calculation_t<std::remove_const_t<In>, Out, Op>;

}  // namespace detail

/// The inclusive scan of each slice along an axis.
template <class In, class Out, class Op = plus>
requires detail::calculates<Op, std::remove_const_t<In>, Out>
void inclusive_scan(threads limit, const strided<In>& x, const strided<Out>& y, axis along,
                    Op op = {}) {
  detail::scan_axis(limit, x, y, along, std::move(op),
                    detail::no_init<detail::strided_scan_t<In, Out, Op>>, false);
}

/// The same, with `init` before each slice.
template <class In, class Out, class Op, class Init = detail::strided_scan_t<In, Out, Op>>
requires detail::calculates<Op, std::remove_const_t<In>, Out, Init>
void inclusive_scan(threads limit, const strided<In>& x, const strided<Out>& y, axis along, Op op,
                    const Init& init) {
  detail::with_init<std::remove_const_t<In>, Out, Op>(init, false, [&](const auto& start) {
    detail::scan_axis(limit, x, y, along, std::move(op), std::addressof(start), false);
  });
}

/// The exclusive scan of each slice along an axis, from `init`.
template <class In, class Out, class Op = plus, class Init = detail::strided_scan_t<In, Out, Op>>
requires detail::calculates<Op, std::remove_const_t<In>, Out, Init>
void exclusive_scan(threads limit, const strided<In>& x, const strided<Out>& y, axis along,
                    const Init& init, Op op = {}) {
  detail::with_init<std::remove_const_t<In>, Out, Op>(init, true, [&](const auto& start) {
    detail::scan_axis(limit, x, y, along, std::move(op), std::addressof(start), true);
  });
}

// The same calls, on the default number of threads.

template <class In, class Out, class Op = plus>
requires detail::calculates<Op, std::remove_const_t<In>, Out>
void inclusive_scan(const strided<In>& x, const strided<Out>& y, axis along, Op op = {}) {
  upsweep::inclusive_scan(threads(), x, y, along, std::move(op));
}

template <class In, class Out, class Op, class Init = detail::strided_scan_t<In, Out, Op>>
requires detail::calculates<Op, std::remove_const_t<In>, Out, Init>
void inclusive_scan(const strided<In>& x, const strided<Out>& y, axis along, Op op,
                    const Init& init) {
  upsweep::inclusive_scan(threads(), x, y, along, std::move(op), init);
}

template <class In, class Out, class Op = plus, class Init = detail::strided_scan_t<In, Out, Op>>
requires detail::calculates<Op, std::remove_const_t<In>, Out, Init>
void exclusive_scan(const strided<In>& x, const strided<Out>& y, axis along, const Init& init,
                    Op op = {}) {
  upsweep::exclusive_scan(threads(), x, y, along, init, std::move(op));
}

}  // namespace upsweep
