// Scans and reductions that start afresh in each segment of an array.
//
// Each segment gets the bits that it would get alone, and `init` comes before each. Threads share
// the work by elements, whatever the segments' lengths. A wrong size, bad offsets or an overlap
// throws std::invalid_argument before anything is written. A scan's output may be its input.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <ranges>
#include <utility>

#include <upsweep/detail/scan/checks.hpp>
#include <upsweep/detail/scan/segments/runner.hpp>
#include <upsweep/operators/segmented.hpp>
#include <upsweep/scan/scan.hpp>
#include <upsweep/scan/segments.hpp>

namespace upsweep {
namespace detail {

/// Calls `body` with the checked table of `n` elements, whose results go to `y`.
template <class S, class Out, class Body>
auto with_table(threads limit, const S& segments, std::size_t n, Out& y, const Body& body) {
  if constexpr (offset_segments<S>) {
    const indices_of<decltype(segments.starts)> starts(segments.starts);
    const iterator_span<decltype(starts.data())> memory{starts.data(), starts.size()};
    check_apart(memory, y, "the output overlaps the offsets");
    return body(segment_table(limit, index_array::over(starts), n, "the offsets"));
  } else {
    const auto marks = static_cast<std::size_t>(std::ranges::size(segments.marks));
    if (marks != n) refuse_size("the array of flags or keys", marks, n);
    return body(table_of(limit, segments));
  }
}

template <bool Reduces, class In, class Out, class Op, class T>
void run_segments(threads limit, const segment_table& table, In& x, Out& y, Op op, const T* init,
                  bool exclusive) {
  segment_runner<T, Op, begin_t<In>, begin_t<Out>, Reduces>{
      table, detail::begin_of(x), detail::begin_of(y), op, init, exclusive}(limit);
}

template <class In, class S, class Out, class Op, class T>
void scan_segments(threads limit, In& x, const S& segments, Out& y, Op op, const T* init,
                   bool exclusive) {
  with_table(limit, segments, checked_size(x, y), y, [&](const segment_table& table) {
    run_segments<false>(limit, table, x, y, std::move(op), init, exclusive);
  });
}

inline void refuse_empty_segments(const segment_table& table) {
  table.for_batches(0, table.size(), [](std::size_t, const std::size_t* starts, std::size_t count) {
    if (std::adjacent_find(starts, starts + count + 1) != starts + count + 1) {
      refuse("an empty segment has no total, unless there is an init or an identity");
    }
  });
}

template <class In, class S, class Out, class Op, class T>
std::size_t reduce_segments(threads limit, In& x, const S& segments, Out& totals, Op op,
                            const T* init) {
  check_apart(x, totals, "the totals overlap the input");
  return with_table(limit, segments, std::ranges::size(x), totals, [&](const segment_table& table) {
    const auto room = static_cast<std::size_t>(std::ranges::size(totals));
    if (offset_segments<S> ? room != table.size() : room < table.size()) {
      refuse_size("the array of totals", room, table.size());
    }
    if constexpr (offset_segments<S> && !has_identity<Op, T>) {
      if (init == nullptr) refuse_empty_segments(table);
    }
    run_segments<true>(limit, table, x, totals, std::move(op), init, false);
    return table.size();
  });
}

template <class S>
struct describes_segments : std::bool_constant<segments_description<S>> {};

template <bool Exclusive>
using segmented_call = parted_call<describes_segments, Exclusive>;

}  // namespace detail

/// inclusive_scan() of each segment of `x`.
template <input_array In, segments_description S, output_array Out,
          scan_operator<In, Out> Op = plus>
void segmented_inclusive_scan(threads limit, In&& x, const S& segments, Out&& y, Op op = {}) {
  detail::scan_segments(limit, x, segments, y, std::move(op), detail::no_init<scan_t<In, Out, Op>>,
                        false);
}

/// inclusive_scan() of each segment of `x`, from `init`.
template <input_array In, segments_description S, output_array Out, class Op,
          class Init = scan_t<In, Out, Op>>
requires scan_operator<Op, In, Out, Init>
void segmented_inclusive_scan(threads limit, In&& x, const S& segments, Out&& y, Op op,
                              const Init& init) {
  detail::from_init<In, Out, Op>(init, false, [&](const auto& start) {
    detail::scan_segments(limit, x, segments, y, std::move(op), std::addressof(start), false);
  });
}

/// exclusive_scan() of each segment of `x`, from `init`.
template <input_array In, segments_description S, output_array Out, class Op = plus,
          class Init = scan_t<In, Out, Op>>
requires scan_operator<Op, In, Out, Init>
void segmented_exclusive_scan(threads limit, In&& x, const S& segments, Out&& y, const Init& init,
                              Op op = {}) {
  detail::from_init<In, Out, Op>(init, true, [&](const auto& start) {
    detail::scan_segments(limit, x, segments, y, std::move(op), std::addressof(start), true);
  });
}

/// Writes the last value of each segment's inclusive scan, and returns the number of segments.
/// `totals` must be apart from `x`. With offsets it has an element for each segment; with flags or
/// keys, at least that many. An empty segment gives the operator's identity; if it has none, this
/// throws std::invalid_argument.
template <input_array In, segments_description S, output_array Out,
          scan_operator<In, Out> Op = plus>
std::size_t segmented_reduce(threads limit, In&& x, const S& segments, Out&& totals, Op op = {}) {
  return detail::reduce_segments(limit, x, segments, totals, std::move(op),
                                 detail::no_init<scan_t<In, Out, Op>>);
}

/// The same from `init`, which is also the total of an empty segment.
template <input_array In, segments_description S, output_array Out, class Op,
          class Init = scan_t<In, Out, Op>>
requires scan_operator<Op, In, Out, Init> std::size_t segmented_reduce(threads limit, In&& x,
                                                                       const S& segments,
                                                                       Out&& totals, Op op,
                                                                       const Init& init) {
  return detail::from_init<In, Out, Op>(init, true, [&](const auto& start) {
    return detail::reduce_segments(limit, x, segments, totals, std::move(op),
                                   std::addressof(start));
  });
}

// The same calls, on the default number of threads.

template <input_array In, segments_description S, output_array Out,
          scan_operator<In, Out> Op = plus>
void segmented_inclusive_scan(In&& x, const S& segments, Out&& y, Op op = {}) {
  upsweep::segmented_inclusive_scan(threads(), x, segments, y, std::move(op));
}

template <input_array In, segments_description S, output_array Out, class Op,
          class Init = scan_t<In, Out, Op>>
requires scan_operator<Op, In, Out, Init>
void segmented_inclusive_scan(In&& x, const S& segments, Out&& y, Op op, const Init& init) {
  upsweep::segmented_inclusive_scan(threads(), x, segments, y, std::move(op), init);
}

template <input_array In, segments_description S, output_array Out, class Op = plus,
          class Init = scan_t<In, Out, Op>>
requires scan_operator<Op, In, Out, Init>
void segmented_exclusive_scan(In&& x, const S& segments, Out&& y, const Init& init, Op op = {}) {
  upsweep::segmented_exclusive_scan(threads(), x, segments, y, init, std::move(op));
}

template <input_array In, segments_description S, output_array Out,
          scan_operator<In, Out> Op = plus>
std::size_t segmented_reduce(In&& x, const S& segments, Out&& totals, Op op = {}) {
  return upsweep::segmented_reduce(threads(), x, segments, totals, std::move(op));
}

template <input_array In, segments_description S, output_array Out, class Op,
          class Init = scan_t<In, Out, Op>>
requires scan_operator<Op, In, Out, Init> std::size_t segmented_reduce(In&& x, const S& segments,
                                                                       Out&& totals, Op op,
                                                                       const Init& init) {
  return upsweep::segmented_reduce(threads(), x, segments, totals, std::move(op), init);
}

#define UPSWEEP_EXPLAIN_SEGMENTED(name, exclusive)                                      \
  UPSWEEP_EXPLAIN_SCAN(name, segmented_call<exclusive>)                                 \
  UPSWEEP_EXPLAIN(                                                                      \
      name, segmented_call<exclusive>, second_argument,                                 \
      "the second argument must say where the segments are: upsweep::offsets(starts), " \
      "upsweep::head_flags(flags) or upsweep::equal_keys(keys)")
UPSWEEP_EXPLAIN_SEGMENTED(segmented_inclusive_scan, false)
UPSWEEP_EXPLAIN_SEGMENTED(segmented_exclusive_scan, true)
UPSWEEP_EXPLAIN_INIT(segmented_exclusive_scan, segmented_call<true>)
UPSWEEP_EXPLAIN_SEGMENTED(segmented_reduce, false)
#undef UPSWEEP_EXPLAIN_SEGMENTED

}  // namespace upsweep
