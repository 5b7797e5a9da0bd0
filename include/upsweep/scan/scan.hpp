// Scans and reductions of one-dimensional arrays.
//
// The operator must be associative, and safe to call from several threads at once. The output may
// be the input itself. A wrong size or a partial overlap throws std::invalid_argument before
// anything is written. Each call reads and writes memory once.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <ranges>
#include <type_traits>
#include <utility>

#include <upsweep/scan/scanner.hpp>
#include <upsweep/scan/views.hpp>

namespace upsweep {
namespace detail {

template <class In, class Out>
struct accumulates : std::type_identity<Out> {};

// A view, such as std::string_view, cannot own what the operator makes.
template <class In, class Out>
requires(!std::ranges::view<std::common_type_t<In, Out>>) struct accumulates<In, Out>
    : std::common_type<In, Out> {
};

template <class T, class Op>
auto reduces_in() {
  if constexpr (!std::is_arithmetic_v<T> || !std::invocable<const Op&, const T&, const T&>) {
    return std::type_identity<T>();
  } else if constexpr (builtin_operator<canonical_t<Op, std::int64_t>>) {
    using wide = std::conditional_t<std::is_signed_v<T> || std::same_as<T, bool>, std::int64_t,
                                    std::uint64_t>;
    constexpr bool grows = one_of<canonical_t<Op, std::int64_t>, plus, multiplies>;
    return std::conditional < grows && std::integral<T> && sizeof(T)<8, wide, T>();
  } else {
    using result = std::remove_cvref_t<std::invoke_result_t<const Op&, const T&, const T&>>;
    return std::common_type<T, std::conditional_t<std::is_arithmetic_v<result>, result, T>>();
  }
}

}  // namespace detail

/// What a scan accumulates in: the common type of the input and output elements, or the output's
/// where they have none that owns its value.
template <class In, class Out>
using scan_t = typename detail::accumulates<std::ranges::range_value_t<In>,
                                            std::ranges::range_value_t<Out>>::type;

/// What reduce() returns: the element type, but 64 bits for a sum or product of integers, and the
/// result of your own operator on numbers if that is wider.
template <class In, class Op>
using reduce_t = typename decltype(detail::reduces_in<std::ranges::range_value_t<In>, Op>())::type;

namespace detail {

template <class In, class Out, class Op, class T = scan_t<In, Out>>
void scan_range(threads limit, In& x, Out& y, Op op, const scan_t<In, Out>* init, bool exclusive) {
  using backend = backend_for<T, Op>;
  const std::size_t n = checked_size(x, y);
  const auto in = std::ranges::begin(x);
  const auto out = std::ranges::begin(y);
  if constexpr (requires { backend::scan_array(limit, in, out, n, init, exclusive); }) {
    backend::scan_array(limit, in, out, n, init, exclusive);
  } else {
    auto state = backend::start(canonical<T>(std::move(op)), init);
    backend::scan(limit, state, in, out, n, exclusive);
  }
}

}  // namespace detail

/// y[i] = x[0] op ... op x[i].
template <input_array In, output_array Out, operator_on<scan_t<In, Out>> Op = plus>
void inclusive_scan(threads limit, In&& x, Out&& y, Op op = {}) {
  detail::scan_range(limit, x, y, std::move(op), nullptr, false);
}

/// y[i] = init op x[0] op ... op x[i].
template <input_array In, output_array Out, operator_on<scan_t<In, Out>> Op>
void inclusive_scan(threads limit, In&& x, Out&& y, Op op, scan_t<In, Out> init) {
  detail::scan_range(limit, x, y, std::move(op), std::addressof(init), false);
}

/// y[0] = init, and y[i] = init op x[0] op ... op x[i-1]: the inclusive scan, shifted.
template <input_array In, output_array Out, operator_on<scan_t<In, Out>> Op = plus>
void exclusive_scan(threads limit, In&& x, Out&& y, scan_t<In, Out> init, Op op = {}) {
  detail::scan_range(limit, x, y, std::move(op), std::addressof(init), true);
}

/// The last value of the inclusive scan. For an empty input, the operator's identity; if it has
/// none, this throws std::invalid_argument.
template <input_array In, class Op = plus>
requires operator_on<Op, reduce_t<In, Op>>
[[nodiscard]] reduce_t<In, Op> reduce(threads limit, In&& x, Op op = {}) {
  scanner<reduce_t<In, Op>, Op> running(std::move(op));
  running.add(limit, x);
  return running.total();
}

/// The last value of the inclusive scan from `init`, or `init` for an empty input.
template <input_array In, class Op>
requires operator_on<Op, reduce_t<In, Op>>
[[nodiscard]] reduce_t<In, Op> reduce(threads limit, In&& x, Op op, reduce_t<In, Op> init) {
  scanner<reduce_t<In, Op>, Op> running(std::move(op), init);
  running.add(limit, x);
  return running.total();
}

/// Turns n counts into n + 1 offsets, from 0 to their total. `counts` may be the first n elements
/// of `offsets`.
template <input_array In, output_array Out>
void counts_to_offsets(threads limit, In&& counts, Out&& offsets) {
  const auto n = static_cast<std::size_t>(std::ranges::size(counts));
  const auto room = static_cast<std::size_t>(std::ranges::size(offsets));
  if (room != n + 1) detail::refuse_size("the array of offsets", room, n + 1);
  auto starts = detail::span_of(offsets);
  starts.count = n;
  scanner<scan_t<In, Out>> running;
  running.exclusive(limit, counts, starts);
  *starts.end() = static_cast<std::ranges::range_value_t<Out>>(running.total());
}

// The same calls, on the default number of threads.

template <input_array In, output_array Out, operator_on<scan_t<In, Out>> Op = plus>
void inclusive_scan(In&& x, Out&& y, Op op = {}) {
  upsweep::inclusive_scan(threads(), x, y, std::move(op));
}

template <input_array In, output_array Out, operator_on<scan_t<In, Out>> Op>
void inclusive_scan(In&& x, Out&& y, Op op, scan_t<In, Out> init) {
  upsweep::inclusive_scan(threads(), x, y, std::move(op), std::move(init));
}

template <input_array In, output_array Out, operator_on<scan_t<In, Out>> Op = plus>
void exclusive_scan(In&& x, Out&& y, scan_t<In, Out> init, Op op = {}) {
  upsweep::exclusive_scan(threads(), x, y, std::move(init), std::move(op));
}

template <input_array In, class Op = plus>
requires operator_on<Op, reduce_t<In, Op>>
[[nodiscard]] reduce_t<In, Op> reduce(In&& x, Op op = {}) {
  return upsweep::reduce(threads(), x, std::move(op));
}

template <input_array In, class Op>
requires operator_on<Op, reduce_t<In, Op>>
[[nodiscard]] reduce_t<In, Op> reduce(In&& x, Op op, reduce_t<In, Op> init) {
  return upsweep::reduce(threads(), x, std::move(op), std::move(init));
}

template <input_array In, output_array Out>
void counts_to_offsets(In&& counts, Out&& offsets) {
  upsweep::counts_to_offsets(threads(), counts, offsets);
}

}  // namespace upsweep
