// Reductions of a window that slides along an array.
//
// The operator must be associative, and safe to call from several threads at once. It needs no
// inverse or identity, its operands stay in order, and an output depends on no element outside its
// window. Types follow the rule of scans. The output may be the input itself, which takes one
// thread. A bad window, a wrong size or a partial overlap throws std::invalid_argument before
// anything is written.
//
// A call makes fewer than three calls of the operator for each element, whatever the window. Each
// thread holds two windows of partials.
#pragma once

#include <concepts>
#include <cstddef>
#include <ranges>
#include <type_traits>
#include <utility>

#include <upsweep/detail/windows/two_scans.hpp>
#include <upsweep/scan/scan.hpp>

namespace upsweep {
namespace detail {

template <class W>
struct describes_windows : std::bool_constant<std::integral<W> || std::ranges::range<W>> {};

using sliding_call = parted_call<describes_windows, false>;

}  // namespace detail

/// y[i] = x[i - window + 1] op ... op x[i], from x[0] where that is fewer. `window` is at least 1.
template <input_array In, std::integral Size, output_array Out, scan_operator<In, Out> Op = plus>
void sliding_reduce(threads limit, In&& x, Size window, Out&& y, Op op = {}) {
  if (window < 1) detail::refuse("a window must hold at least one element");
  const detail::fixed_windows windows{static_cast<std::size_t>(window)};
  detail::slide<scan_t<In, Out, Op>>(limit, x, windows, y, std::move(op));
}

/// y[i] = x[starts[i]] op ... op x[i]. The starts never fall, and 0 <= starts[i] <= i.
template <input_array In, input_array Starts, output_array Out, scan_operator<In, Out> Op = plus>
requires std::integral<std::ranges::range_value_t<Starts>>
void sliding_reduce(threads limit, In&& x, Starts&& starts, Out&& y, Op op = {}) {
  const auto [first, count] = detail::span_of(starts);
  const auto n = static_cast<std::size_t>(std::ranges::size(x));
  if (count != n) detail::refuse_size("the array of starts", count, n);
  detail::check_apart(starts, y, "the output overlaps the windows' starts");
  const detail::listed_windows<detail::begin_t<Starts>> windows{first};
  detail::slide<scan_t<In, Out, Op>>(limit, x, windows, y, std::move(op));
}

/// Either call, on the default number of threads.
template <input_array In, class Window, output_array Out, scan_operator<In, Out> Op = plus>
requires std::integral<std::remove_cvref_t<Window>> || input_array<Window>
void sliding_reduce(In&& x, Window&& window, Out&& y, Op op = {}) {
  upsweep::sliding_reduce(threads(), x, window, y, std::move(op));
}

UPSWEEP_EXPLAIN_SCAN(sliding_reduce, sliding_call)
UPSWEEP_EXPLAIN(sliding_reduce, sliding_call, second_argument,
                "the second argument must be the window's length, an integer, or a range of starts")

}  // namespace upsweep
