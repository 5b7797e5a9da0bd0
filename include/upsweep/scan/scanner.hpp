// A scan of a stream.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <ranges>
#include <type_traits>
#include <utility>

#include <upsweep/detail/operators/calculation.hpp>
#include <upsweep/detail/parallel/team.hpp>
#include <upsweep/detail/scan/compiled_backend.hpp>
#include <upsweep/detail/scan/generic_backend.hpp>

namespace upsweep {
namespace detail {

template <class T, class Op>
using backend_for =
    std::conditional_t<compiled_on<Op, T>, compiled_backend<T, Op>, generic_backend<T, Op>>;

/// Elements for a thread to check at a time: some 100 us of work, which repays waking it.
inline constexpr std::size_t values_grain = std::size_t{1} << 17;

/// Throws std::invalid_argument if taking an element of `x` as a T would change what Op gives.
template <class T, class Op, class In>
void check_values(threads limit, In& x) {
  using E = std::ranges::range_value_t<In>;
  if constexpr (scalar<widened_t<E>> && scalar<T> && !holds<T, widened_t<E>> &&
                std::same_as<partial_t<Op, E>, widened_t<E>>) {
    if constexpr (!std::same_as<calculation_t<E, T, Op>, T>) {
      const auto all = span_of(x);
      parallel::for_ranges(limit, all.size(), values_grain, [&](auto first, auto last) {
        for (auto it = advanced(all.begin(), first); first < last; ++first, ++it) {
          if (!detail::fits<T, widened_t<E>>(*it)) refuse_inexact<T>("an element of the chunk");
        }
      });
    }
  }
}

template <class R, class T, class Op>
concept input_of =
    input_array<R> && converts_to < const partial_t<Op, std::ranges::range_value_t<R>>
&, partial_t < Op, T >> ;

template <class R, class T, class Op, class Partial = partial_t<Op, T>,
          class E = std::ranges::range_value_t<R>>
concept output_of = output_array<R> &&(converts_to<Partial, E> || lowers_to<Op, Partial, E>);

}  // namespace detail

/// Scans a stream in chunks of any size, accumulating in T. The outputs have the bits of one scan
/// of the whole stream. A copy continues on its own. If the operator throws, the scanner and the
/// output are left valid but unspecified. An `init` or an element that is not a value of T throws
/// std::invalid_argument, and changes nothing.
template <class T, class Op = plus>
requires operator_on<detail::combine_t<Op>, detail::partial_t<Op, T>>
class scanner {
  using partial = detail::partial_t<Op, T>;  // T itself, unless it is stored narrow or Op lifts it
  using backend = detail::backend_for<partial, Op>;

 public:
  scanner() requires std::default_initializable<Op> : scanner(Op{}) {}
  explicit scanner(Op op) : state_(backend::start(std::move(op), nullptr)) {}
  /// `init` comes before the first element.
  scanner(Op op, const partial& init)
      : state_(backend::start(std::move(op), std::addressof(init))) {}
  template <detail::given_as<partial> Init>
  requires detail::scalar<partial> scanner(Op op, const Init& init)
      : scanner(std::move(op), detail::exactly<partial>(init, "init")) {}

  /// Writes to `out` the total of the stream up to and including each element of `chunk`.
  template <detail::input_of<T, Op> In, detail::output_of<T, Op> Out>
  void inclusive(threads limit, In&& chunk, Out&& out) {
    const std::size_t n = detail::checked_size(chunk, out);
    detail::check_values<partial, Op>(limit, chunk);
    backend::scan(limit, state_, detail::begin_of(chunk), detail::begin_of(out), n, false);
  }

  /// Writes to `out` the total() before each element of `chunk`.
  template <detail::input_of<T, Op> In, detail::output_of<T, Op> Out>
  void exclusive(threads limit, In&& chunk, Out&& out) {
    const std::size_t n = detail::checked_size(chunk, out);
    detail::check_values<partial, Op>(limit, chunk);
    backend::scan(limit, state_, detail::begin_of(chunk), detail::begin_of(out), n, true);
  }

  /// Takes `chunk` into the stream, and writes nothing.
  template <detail::input_of<T, Op> In>
  void add(threads limit, In&& chunk) {
    detail::check_values<partial, Op>(limit, chunk);
    backend::fold(limit, state_, detail::begin_of(chunk), std::ranges::size(chunk));
  }

  template <detail::input_of<T, Op> In, detail::output_of<T, Op> Out>
  void inclusive(In&& chunk, Out&& out) {
    inclusive(threads(), chunk, out);
  }
  template <detail::input_of<T, Op> In, detail::output_of<T, Op> Out>
  void exclusive(In&& chunk, Out&& out) {
    exclusive(threads(), chunk, out);
  }
  template <detail::input_of<T, Op> In>
  void add(In&& chunk) {
    add(threads(), chunk);
  }

  /// The total so far. Before any element it is `init`, or else the operator's identity; with
  /// neither, this throws std::invalid_argument.
  [[nodiscard]] detail::output_t<Op, T> total() const {
    return detail::lower<detail::output_t<Op, T>, Op>(
        state_.last ? backend::total(state_) : detail::empty_total<partial, Op>());
  }

  /// The elements taken so far.
  [[nodiscard]] std::uint64_t size() const { return state_.position; }

 private:
  typename backend::state_type state_;
};

}  // namespace upsweep
