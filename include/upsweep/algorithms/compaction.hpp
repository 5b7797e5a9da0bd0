// Counting the elements that pass a test, and moving them. An element's place is the scan of the
// counts before it.
//
// The predicate is called once for each element, from several threads at once and in any order.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include <upsweep/detail/algorithms/compaction_steps.hpp>
#include <upsweep/detail/parallel/blocked_scan.hpp>
#include <upsweep/detail/parallel/team.hpp>
#include <upsweep/detail/scan/checks.hpp>
#include <upsweep/scan/scan.hpp>

namespace upsweep {

/// `predicate(element)` can be called on a constant predicate, and tested.
template <class Predicate, class In>
concept predicate_on = requires(const Predicate& predicate, std::ranges::iterator_t<In> it) {
  static_cast<bool>(std::invoke(predicate, *it));
};

/// The number of elements of `x` that pass.
template <input_array In, predicate_on<In> Predicate>
[[nodiscard]] std::size_t count_if(threads limit, In&& x, Predicate predicate) {
  const auto all = detail::span_of(x);
  constexpr std::size_t chunk = detail::moving_chunk<std::ranges::range_value_t<In>>;
  std::atomic<std::size_t> total = 0;
  parallel::for_ranges(limit, all.size(), 2 * chunk, [&](std::size_t first, std::size_t last) {
    std::uint32_t count = 0;
    detail::test_each(detail::advanced(all.begin(), first), last - first, predicate,
                      [&count](const auto&, bool passes) { count += passes ? 1 : 0; });
    total += count;
  });
  return total;
}

/// y[i] = the number of x[0] to x[i] that pass. `y` holds integers, and is checked as for a scan.
/// A count that they cannot hold throws std::invalid_argument before anything is written.
template <input_array In, output_array Out, predicate_on<In> Predicate>
requires detail::integer<std::ranges::range_value_t<Out>>
void running_count(threads limit, In&& x, Out&& y, Predicate predicate) {
  using count_type = std::ranges::range_value_t<Out>;
  const std::size_t n = detail::checked_size(x, y);
  if constexpr (detail::compiled_on<plus, count_type>) {  // which reads each input once
    const auto one_or_zero = [&predicate](auto&& value) -> count_type {
      return static_cast<bool>(std::invoke(predicate, value));
    };
    if (detail::fits<count_type>(n))
      return upsweep::inclusive_scan(limit, transformed(x, one_or_zero), y);
  }
  const detail::partition_plan plan(limit, std::ranges::begin(x), n, predicate);
  detail::exactly<count_type>(plan.passed_before.back(), "the count");
  upsweep::inclusive_scan(limit, std::span<const bool>(plan.passes.get(), n), y);
}

/// Copies the elements that pass to the front of `y`, in order, and returns how many. The rest of
/// `y`, which may be `x` itself, is untouched. Reads `x` once; twice if `y` is shorter, to throw
/// std::invalid_argument before anything is written if they would not fit.
template <input_array In, output_array Out, predicate_on<In> Predicate>
std::size_t copy_if(threads limit, In&& x, Out&& y, Predicate predicate) {
  using T = std::ranges::range_value_t<In>;
  constexpr std::size_t chunk = detail::moving_chunk<T>;
  const auto in = detail::span_of(x);
  const auto out = detail::span_of(y);
  const std::size_t n = in.size();
  if (n == 0) return 0;
  const bool in_place = detail::check_same_start_or_apart(in, out);
  if (out.size() < n) return detail::copy_if_room(limit, in, out, in_place, predicate);

  // In place, a chunk's down-sweep overwrites only chunks whose up-sweeps have read them.
  const int team =
      detail::team_for(detail::writers_of<decltype(out.begin())>(limit), n, chunk).count();
  // Every buffer is made before anything is written.
  std::vector<detail::kept_elements<T>> buffers;
  buffers.reserve(team);
  for (int member = 0; member < team; ++member) buffers.emplace_back(std::min(n, chunk));
  const bool bypass_cache = !in_place && n * sizeof(T) >= detail::least_streamed_input;
  std::size_t kept = 0;
  detail::blocked_scan(threads(team), {0, n}, chunk, [&](detail::scan_thread& thread) {
    detail::kept_elements<T> buffer = std::move(buffers[thread.member()]);
    std::size_t count = 0;
    std::size_t place = 0;
    const auto up_sweep = [&](detail::index_range part) {
      count = buffer.select(detail::advanced(in.begin(), part.first), part.count, predicate);
    };
    const auto spine = [&](detail::index_range) { place = std::exchange(kept, kept + count); };
    const auto down_sweep = [&](detail::index_range) {
      buffer.write(detail::advanced(out.begin(), place), count, bypass_cache);
    };
    thread.run(up_sweep, spine, down_sweep);
  });
  return kept;
}

/// Moves the elements that pass before those that do not, keeping the order within each part, and
/// returns how many passed. Tests each once, before any moves, and needs a buffer the size of `x`.
template <output_array InOut, predicate_on<InOut> Predicate>
std::size_t stable_partition(threads limit, InOut&& x, Predicate predicate) {
  using T = std::ranges::range_value_t<InOut>;
  constexpr std::size_t chunk = detail::moving_chunk<T>;
  const auto all = detail::span_of(x);
  limit = detail::writers_of<decltype(all.begin())>(limit);
  const detail::partition_plan plan(limit, all.begin(), all.size(), predicate);
  std::vector<std::vector<T>> parked(plan.passed_before.size() - 1);
  for (std::vector<T>& room : parked) room.reserve(std::min(chunk, all.size()));
  parallel::for_ranges(limit, all.size(), chunk, [&](std::size_t first, std::size_t last) {
    parked[first / chunk].assign(std::make_move_iterator(detail::advanced(all.begin(), first)),
                                 std::make_move_iterator(detail::advanced(all.begin(), last)));
  });
  parallel::for_ranges(limit, all.size(), chunk, [&](std::size_t first, std::size_t last) {
    plan.place(std::make_move_iterator(parked[first / chunk].begin()), first, last, all.begin());
  });
  return plan.passed_before.back();
}

/// The same, as a copy into `y`, which has the size of `x` and may be `x` itself. Otherwise it
/// needs only a byte for each element.
template <input_array In, output_array Out, predicate_on<In> Predicate>
std::size_t stable_partition(threads limit, In&& x, Out&& y, Predicate predicate) {
  using T = std::ranges::range_value_t<In>;
  const auto in = detail::span_of(x);
  const auto out = detail::span_of(y);
  if (out.size() != in.size()) detail::refuse_size("the output", out.size(), in.size());
  const auto copy_from = [&](auto input) {
    const detail::partition_plan plan(limit, input, in.size(), predicate);
    parallel::for_ranges(detail::writers_of<decltype(out.begin())>(limit), in.size(), plan.chunk,
                         [&](std::size_t first, std::size_t last) {
                           plan.place(detail::advanced(input, first), first, last, out.begin());
                         });
    return plan.passed_before.back();
  };
  if (!detail::check_same_start_or_apart(in, out)) return copy_from(in.begin());
  std::vector<T> copy;
  copy.reserve(in.size());
  for (auto&& value : in) copy.push_back(value);
  return copy_from(copy.begin());
}

// The same calls, on the default number of threads.

template <input_array In, predicate_on<In> Predicate>
[[nodiscard]] std::size_t count_if(In&& x, Predicate predicate) {
  return upsweep::count_if(threads(), x, std::move(predicate));
}

template <input_array In, output_array Out, predicate_on<In> Predicate>
requires detail::integer<std::ranges::range_value_t<Out>>
void running_count(In&& x, Out&& y, Predicate predicate) {
  upsweep::running_count(threads(), x, y, std::move(predicate));
}

template <input_array In, output_array Out, predicate_on<In> Predicate>
std::size_t copy_if(In&& x, Out&& y, Predicate predicate) {
  return upsweep::copy_if(threads(), x, y, std::move(predicate));
}

template <output_array InOut, predicate_on<InOut> Predicate>
std::size_t stable_partition(InOut&& x, Predicate predicate) {
  return upsweep::stable_partition(threads(), x, std::move(predicate));
}

template <input_array In, output_array Out, predicate_on<In> Predicate>
std::size_t stable_partition(In&& x, Out&& y, Predicate predicate) {
  return upsweep::stable_partition(threads(), x, y, std::move(predicate));
}

}  // namespace upsweep
