// Scans and reductions of each group of an array's elements, wherever in it they are.
//
// A group's elements are combined in the array's order, `init` comes before each group, and no
// group's results depend on another's elements. A wrong size, an id out of range or an overlap
// throws std::invalid_argument before anything is written. A scan's output may be its input. Each
// call reads the ids twice, and keeps a few words for each group.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <ranges>
#include <string>
#include <type_traits>
#include <utility>

#include <upsweep/detail/scan/groups/scanner.hpp>
#include <upsweep/detail/scan/segments/array_of.hpp>
#include <upsweep/scan/scan.hpp>

namespace upsweep {
namespace detail {

template <class R>
struct by_groups {
  R ids;
  std::size_t count;
};

/// Whether the `n` integers from `it` are all in [0, bound).
template <class It>
bool all_below(It it, std::size_t n, std::size_t bound) {
  using E = std::iter_value_t<It>;
  using U = std::make_unsigned_t<E>;
  if (bound == 0) return n == 0;
  // A negative one wraps to above the greatest E.
  const auto most = static_cast<U>(std::min<std::uint64_t>(bound - 1, highest<E>));
  constexpr std::size_t run = 64;  // of a fixed length and with no branch, so that it vectorises
  U faults = 0;
  const auto take = [&](std::size_t count) {
    for (std::size_t i = 0; i < count; ++i, ++it) faults |= static_cast<U>(E{*it}) > most;
  };
  for (; n >= run; n -= run) take(run);
  take(n);
  return faults == 0;
}

/// Throws std::invalid_argument unless there are `n` ids, all in range.
template <class R>
void check_groups(threads limit, const by_groups<R>& by, std::size_t n) {
  const auto ids = span_of(by.ids);
  if (ids.size() != n) refuse_size("the array of group ids", ids.size(), n);
  if (by.count > std::numeric_limits<group_id>::max()) {
    refuse("the number of groups is negative, or more than 2^32 - 1");
  }
  using id_type = std::ranges::range_value_t<R>;
  std::atomic<bool> found = false;
  parallel::for_ranges(limit, n, values_grain, [&](std::size_t first, std::size_t last) {
    if (!all_below(advanced(ids.begin(), first), last - first, by.count)) found = true;
  });
  if (!found) return;
  const auto stray = std::find_if(ids.begin(), ids.end(),
                                  [&](id_type id) { return !all_below(&id, 1, by.count); });
  refuse(("the group id at index " + std::to_string(stray - ids.begin()) + " is " +
          std::to_string(id_type{*stray}) + ", which is not in [0, " + std::to_string(by.count) +
          ")")
             .c_str());
}

template <class In, class R, class Out, class Op, class T>
void scan_groups(threads limit, In& x, const by_groups<R>& by, Out& y, Op op, const T* init,
                 bool exclusive) {
  const std::size_t n = checked_size(x, y);
  check_apart(by.ids, y, "the output overlaps the group ids");
  check_groups(limit, by, n);
  group_scanner<T, Op, std::ranges::range_value_t<In>>(std::move(op), init)
      .scan(limit, by.count, detail::begin_of(by.ids), detail::begin_of(x), detail::begin_of(y), n,
            exclusive);
}

template <class In, class R, class Out, class Op, class T>
void reduce_groups(threads limit, In& x, const by_groups<R>& by, Out& totals, Op op,
                   const T* init) {
  const auto n = static_cast<std::size_t>(std::ranges::size(x));
  const auto room = static_cast<std::size_t>(std::ranges::size(totals));
  check_groups(limit, by, n);
  if (room != by.count) refuse_size("the array of totals", room, by.count);
  group_scanner<T, Op, std::ranges::range_value_t<In>>(std::move(op), init)
      .reduce(limit, by.count, detail::begin_of(by.ids), detail::begin_of(x),
              detail::begin_of(totals), n);
}

template <class G>
struct describes_groups : std::false_type {};
template <class R>
struct describes_groups<by_groups<R>> : std::true_type {};

template <bool Exclusive>
using grouped_call = parted_call<describes_groups, Exclusive>;

}  // namespace detail

/// Element i belongs to the group ids[i], which must be in [0, count). The ids may come in any
/// order. This borrows a named range, and keeps a temporary.
template <detail::integer_array R>
detail::by_groups<R> groups(R&& ids, std::size_t count) {
  return {std::forward<R>(ids), count};
}

/// y[i] is the total of the elements of x[i]'s group, up to and including x[i].
template <input_array In, class R, output_array Out, scan_operator<In, Out> Op = plus>
void grouped_inclusive_scan(threads limit, In&& x, const detail::by_groups<R>& by, Out&& y,
                            Op op = {}) {
  detail::scan_groups(limit, x, by, y, std::move(op), detail::no_init<scan_t<In, Out, Op>>, false);
}

/// The same from `init`.
template <input_array In, class R, output_array Out, class Op, class Init = scan_t<In, Out, Op>>
requires scan_operator<Op, In, Out, Init>
void grouped_inclusive_scan(threads limit, In&& x, const detail::by_groups<R>& by, Out&& y, Op op,
                            const Init& init) {
  detail::from_init<In, Out, Op>(init, false, [&](const auto& start) {
    detail::scan_groups(limit, x, by, y, std::move(op), std::addressof(start), false);
  });
}

/// y[i] is the total of `init` and the elements of x[i]'s group that come before x[i].
template <input_array In, class R, output_array Out, class Op = plus,
          class Init = scan_t<In, Out, Op>>
requires scan_operator<Op, In, Out, Init>
void grouped_exclusive_scan(threads limit, In&& x, const detail::by_groups<R>& by, Out&& y,
                            const Init& init, Op op = {}) {
  detail::from_init<In, Out, Op>(init, true, [&](const auto& start) {
    detail::scan_groups(limit, x, by, y, std::move(op), std::addressof(start), true);
  });
}

/// totals[g] is the last value of group g's inclusive scan. An empty group gives the operator's
/// identity; if it has none, this throws std::invalid_argument.
template <input_array In, class R, output_array Out, scan_operator<In, Out> Op = plus>
void grouped_reduce(threads limit, In&& x, const detail::by_groups<R>& by, Out&& totals,
                    Op op = {}) {
  detail::reduce_groups(limit, x, by, totals, std::move(op), detail::no_init<scan_t<In, Out, Op>>);
}

/// The same from `init`, which is also the total of an empty group.
template <input_array In, class R, output_array Out, class Op, class Init = scan_t<In, Out, Op>>
requires scan_operator<Op, In, Out, Init>
void grouped_reduce(threads limit, In&& x, const detail::by_groups<R>& by, Out&& totals, Op op,
                    const Init& init) {
  detail::from_init<In, Out, Op>(init, true, [&](const auto& start) {
    detail::reduce_groups(limit, x, by, totals, std::move(op), std::addressof(start));
  });
}

// The same calls, on the default number of threads.

template <input_array In, class R, output_array Out, scan_operator<In, Out> Op = plus>
void grouped_inclusive_scan(In&& x, const detail::by_groups<R>& by, Out&& y, Op op = {}) {
  upsweep::grouped_inclusive_scan(threads(), x, by, y, std::move(op));
}

template <input_array In, class R, output_array Out, class Op, class Init = scan_t<In, Out, Op>>
requires scan_operator<Op, In, Out, Init>
void grouped_inclusive_scan(In&& x, const detail::by_groups<R>& by, Out&& y, Op op,
                            const Init& init) {
  upsweep::grouped_inclusive_scan(threads(), x, by, y, std::move(op), init);
}

template <input_array In, class R, output_array Out, class Op = plus,
          class Init = scan_t<In, Out, Op>>
requires scan_operator<Op, In, Out, Init>
void grouped_exclusive_scan(In&& x, const detail::by_groups<R>& by, Out&& y, const Init& init,
                            Op op = {}) {
  upsweep::grouped_exclusive_scan(threads(), x, by, y, init, std::move(op));
}

template <input_array In, class R, output_array Out, scan_operator<In, Out> Op = plus>
void grouped_reduce(In&& x, const detail::by_groups<R>& by, Out&& totals, Op op = {}) {
  upsweep::grouped_reduce(threads(), x, by, totals, std::move(op));
}

template <input_array In, class R, output_array Out, class Op, class Init = scan_t<In, Out, Op>>
requires scan_operator<Op, In, Out, Init>
void grouped_reduce(In&& x, const detail::by_groups<R>& by, Out&& totals, Op op, const Init& init) {
  upsweep::grouped_reduce(threads(), x, by, totals, std::move(op), init);
}

#define UPSWEEP_EXPLAIN_GROUPED(name, exclusive)                  \
  UPSWEEP_EXPLAIN_SCAN(name, grouped_call<exclusive>)             \
  UPSWEEP_EXPLAIN(name, grouped_call<exclusive>, second_argument, \
                  "the second argument must be upsweep::groups(ids, count)")
UPSWEEP_EXPLAIN_GROUPED(grouped_inclusive_scan, false)
UPSWEEP_EXPLAIN_GROUPED(grouped_exclusive_scan, true)
UPSWEEP_EXPLAIN_INIT(grouped_exclusive_scan, grouped_call<true>)
UPSWEEP_EXPLAIN_GROUPED(grouped_reduce, false)
#undef UPSWEEP_EXPLAIN_GROUPED

}  // namespace upsweep
