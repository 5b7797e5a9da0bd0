// Scans and reductions of one-dimensional arrays.
//
// The operator must be associative, and safe to call from several threads at once. The output may
// be the input itself. A wrong size or a partial overlap throws std::invalid_argument before
// anything is written, and so does an `init` that cannot be taken exactly. calculation.hpp has the
// rule for types. Each call reads and writes memory once.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <numeric>
#include <ranges>
#include <type_traits>
#include <utility>
#include <vector>

#include <upsweep/detail/mistakes/scans.hpp>
#include <upsweep/detail/scan/whole_range.hpp>
#include <upsweep/scan/scanner.hpp>
#include <upsweep/scan/views.hpp>

namespace upsweep {

/// What a scan accumulates in, unless an `init` that does not fit has to widen it.
template <class In, class Out, class Op = plus, class Init = void>
using scan_t = detail::calculation_t<std::ranges::range_value_t<In>,
                                     std::ranges::range_value_t<Out>, Op, Init>;

/// What reduce() returns: the element type, but 64 bits for a sum or product of integers, and the
/// type of `init` or of your own operator's result if that is wider.
template <class In, class Op, class Init = void>
using reduce_t = detail::total_t<std::ranges::range_value_t<In>, Op, Init>;

/// The elements of In, and an Init, convert to what the scan accumulates in, and Op combines that.
template <class Op, class In, class Out, class Init = void>
concept scan_operator =
    detail::calculates<Op, std::ranges::range_value_t<In>, std::ranges::range_value_t<Out>, Init>;

/// The same for reduce().
template <class Op, class In, class Init = void>
concept reduce_operator =
    detail::calculates<Op, std::ranges::range_value_t<In>, reduce_t<In, Op, Init>, Init>;

namespace detail {

/// A null `init`, which still says what to accumulate in.
template <class T>
inline constexpr const T* no_init = nullptr;

/// with_init() for ranges.
template <class In, class Out, class Op, class Init, class Body>
decltype(auto) from_init(const Init& init, bool shown, const Body& body) {
  return detail::with_init<std::ranges::range_value_t<In>, std::ranges::range_value_t<Out>, Op>(
      init, shown, body);
}

/// What reduce() accumulates in, without an `init`.
template <class In, class Op>
using fold_t = calculation_t<std::ranges::range_value_t<In>, reduce_t<In, Op>, Op>;

/// with_init() for a reduction, whose total `body` returns.
template <class In, class Op, class Init, class Body>
reduce_t<In, Op, Init> total_from(const Init& init, const Body& body) {
  using total_type = reduce_t<In, Op, Init>;
  return detail::with_init<std::ranges::range_value_t<In>, total_type, Op>(
      init, true, [&](const auto& start) { return detail::lower<total_type, Op>(body(start)); });
}

/// Throws std::invalid_argument unless the counts are whole, not negative, and add up to an Offset.
template <class Offset, class In>
void check_counts(threads limit, In& counts) {
  using count_type = std::ranges::range_value_t<In>;
  using sum_type =
      std::conditional_t<sizeof(count_type) <= 4 && integer<count_type>, std::uint64_t, int128>;
  const auto all = span_of(counts);
  std::vector<int128> sums(all.size() / values_grain + 1);
  parallel::for_ranges(limit, all.size(), values_grain, [&](std::size_t first, std::size_t last) {
    sum_type sum = 0;
    unsigned faults = 0;  // no branch, so that the loop vectorises
    for (auto it = advanced(all.begin(), first), end = advanced(it, last - first); it != end;
         ++it) {
      const count_type count = *it;
      const bool good = detail::fits<std::uint64_t>(count);
      faults |= good ? 0 : 1;
      sum += good || any_integer<count_type> ? static_cast<std::uint64_t>(count) : 0;
    }
    if (faults != 0) refuse("a count is negative, or not a whole number");
    sums[first / values_grain] = sum;
  });
  exactly<Offset>(std::accumulate(sums.begin(), sums.end(), int128{0}), "the total of the counts");
}

}  // namespace detail

/// y[i] = x[0] op ... op x[i].
template <input_array In, output_array Out, scan_operator<In, Out> Op = plus>
void inclusive_scan(threads limit, In&& x, Out&& y, Op op = {}) {
  detail::scan_range(limit, x, y, std::move(op), detail::no_init<scan_t<In, Out, Op>>, false);
}

/// y[i] = init op x[0] op ... op x[i].
template <input_array In, output_array Out, class Op, class Init = scan_t<In, Out, Op>>
requires scan_operator<Op, In, Out, Init>
void inclusive_scan(threads limit, In&& x, Out&& y, Op op, const Init& init) {
  detail::from_init<In, Out, Op>(init, false, [&](const auto& start) {
    detail::scan_range(limit, x, y, std::move(op), std::addressof(start), false);
  });
}

/// y[0] = init, and y[i] = init op x[0] op ... op x[i-1]: the inclusive scan, shifted.
template <input_array In, output_array Out, class Op = plus, class Init = scan_t<In, Out, Op>>
requires scan_operator<Op, In, Out, Init>
void exclusive_scan(threads limit, In&& x, Out&& y, const Init& init, Op op = {}) {
  detail::from_init<In, Out, Op>(init, true, [&](const auto& start) {
    detail::scan_range(limit, x, y, std::move(op), std::addressof(start), true);
  });
}

/// The last value of the inclusive scan. For an empty input, the operator's identity; if it has
/// none, this throws std::invalid_argument.
template <input_array In, reduce_operator<In> Op = plus>
[[nodiscard]] reduce_t<In, Op> reduce(threads limit, In&& x, Op op = {}) {
  return detail::lower<reduce_t<In, Op>, Op>(
      detail::reduce_range(limit, x, std::move(op), detail::no_init<detail::fold_t<In, Op>>));
}

/// The last value of the inclusive scan from `init`, or `init` for an empty input.
template <input_array In, class Op, class Init = reduce_t<In, Op>>
requires reduce_operator<Op, In, Init>
[[nodiscard]] reduce_t<In, Op, Init> reduce(threads limit, In&& x, Op op, const Init& init) {
  return detail::total_from<In, Op>(init, [&](const auto& start) {
    return detail::reduce_range(limit, x, std::move(op), std::addressof(start));
  });
}

/// Turns n counts into n + 1 offsets, from 0 to their total. `counts` may be the first n elements
/// of `offsets`. Integer offsets never wrap: counts that are negative or not whole, or whose total
/// does not fit, throw std::invalid_argument before anything is written. That reads them twice.
template <input_array In, output_array Out>
requires scan_operator<plus, In, Out>
void counts_to_offsets(threads limit, In&& counts, Out&& offsets) {
  const auto n = static_cast<std::size_t>(std::ranges::size(counts));
  const auto room = static_cast<std::size_t>(std::ranges::size(offsets));
  if (room != n + 1) detail::refuse_size("the array of offsets", room, n + 1);
  auto starts = detail::span_of(offsets);
  starts.count = n;
  using count_type = std::ranges::range_value_t<In>;
  using offset_type = std::ranges::range_value_t<Out>;
  constexpr bool checked = detail::scalar<count_type> && detail::any_integer<offset_type>;
  if constexpr (checked) detail::check_counts<offset_type>(limit, counts);
  using T = std::conditional_t<checked, offset_type, scan_t<In, Out>>;
  using backend = detail::backend_for<T, plus>;
  detail::check_same_start_or_apart(counts, starts);
  auto state = backend::start(plus{}, nullptr);
  state.last.emplace(detail::empty_total<T, plus>());
  backend::scan(limit, state, detail::begin_of(counts), starts.begin(), n, true);
  *starts.end() = static_cast<offset_type>(backend::total(state));
}

// The same calls, on the default number of threads.

template <input_array In, output_array Out, scan_operator<In, Out> Op = plus>
void inclusive_scan(In&& x, Out&& y, Op op = {}) {
  upsweep::inclusive_scan(threads(), x, y, std::move(op));
}

template <input_array In, output_array Out, class Op, class Init = scan_t<In, Out, Op>>
requires scan_operator<Op, In, Out, Init>
void inclusive_scan(In&& x, Out&& y, Op op, const Init& init) {
  upsweep::inclusive_scan(threads(), x, y, std::move(op), init);
}

template <input_array In, output_array Out, class Op = plus, class Init = scan_t<In, Out, Op>>
requires scan_operator<Op, In, Out, Init>
void exclusive_scan(In&& x, Out&& y, const Init& init, Op op = {}) {
  upsweep::exclusive_scan(threads(), x, y, init, std::move(op));
}

template <input_array In, reduce_operator<In> Op = plus>
[[nodiscard]] reduce_t<In, Op> reduce(In&& x, Op op = {}) {
  return upsweep::reduce(threads(), x, std::move(op));
}

template <input_array In, class Op, class Init = reduce_t<In, Op>>
requires reduce_operator<Op, In, Init>
[[nodiscard]] reduce_t<In, Op, Init> reduce(In&& x, Op op, const Init& init) {
  return upsweep::reduce(threads(), x, std::move(op), init);
}

template <input_array In, output_array Out>
requires scan_operator<plus, In, Out>
void counts_to_offsets(In&& counts, Out&& offsets) {
  upsweep::counts_to_offsets(threads(), counts, offsets);
}

// These cover the calls of axis.hpp too.
UPSWEEP_EXPLAIN_SCAN(inclusive_scan, scan_call<false>)
UPSWEEP_EXPLAIN_AXIS(inclusive_scan, scan_call<false>)
UPSWEEP_EXPLAIN_SCAN(exclusive_scan, scan_call<true>)
UPSWEEP_EXPLAIN_AXIS(exclusive_scan, scan_call<true>)
UPSWEEP_EXPLAIN_INIT(exclusive_scan, scan_call<true>)
UPSWEEP_EXPLAIN_RANGES(reduce, reduce_call)
UPSWEEP_EXPLAIN_OPERATOR(reduce, reduce_call)
UPSWEEP_EXPLAIN_RANGES(counts_to_offsets, range_call<false>)
UPSWEEP_EXPLAIN(counts_to_offsets, range_call<false>, const_output,
                "the offsets are const or read-only. Are the arguments swapped? The counts come "
                "first")
UPSWEEP_EXPLAIN(counts_to_offsets, range_call<false>, missing_output,
                "the offsets are missing: pass a range that is one longer than the counts")

}  // namespace upsweep
