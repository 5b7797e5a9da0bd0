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

template <class T, class Op, class Canonical = canonical_t<Op, T>>
using backend_for = std::conditional_t<compiled_on<Canonical, T>, compiled_backend<T, Canonical>,
                                       generic_backend<T, Canonical>>;

/// The total of no elements.
template <class T, class Op>
T empty_total() {
  if constexpr (has_identity<Op, T>) {
    return traits_of<Op, T>::identity();
  } else {
    refuse("no elements have no total, unless there is an init or an identity");
  }
}

/// Elements for a thread to check at a time: some 100 us of work, which repays waking it.
inline constexpr std::size_t values_grain = std::size_t{1} << 17;

/// Throws std::invalid_argument if taking an element of `x` as a T would change what Op gives.
template <class T, class Op, class In>
void check_values(threads limit, In& x) {
  using E = std::ranges::range_value_t<In>;
  if constexpr (scalar<E> && scalar<T> && !holds<T, E>) {
    if constexpr (!std::same_as<calculation_t<E, T, Op>, T>) {
      const auto all = span_of(x);
      parallel::for_ranges(limit, all.size(), values_grain, [&](auto first, auto last) {
        for (auto it = advanced(all.begin(), first); first < last; ++first, ++it) {
          if (!detail::fits<T, E>(*it)) refuse_inexact<T>("an element of the chunk");
        }
      });
    }
  }
}

template <class R, class T>
concept input_of = input_array<R> && converts_to<std::ranges::range_reference_t<R>, T>;

template <class R, class T>
concept output_of = output_array<R> && converts_to<T, std::ranges::range_value_t<R>>;

}  // namespace detail

/// Scans a stream in chunks of any size, accumulating in T. The outputs have the bits of one scan
/// of the whole stream. A copy continues on its own. If the operator throws, the scanner and the
/// output are left valid but unspecified. An `init` or an element that is not a value of T throws
/// std::invalid_argument, and changes nothing.
template <class T, operator_on<T> Op = plus>
class scanner {
 public:
  scanner() requires std::default_initializable<Op> : scanner(Op{}) {}
  explicit scanner(Op op) : state_(backend::start(canonical<T>(std::move(op)), nullptr)) {}
  /// `init` comes before the first element.
  scanner(Op op, const T& init)
      : state_(backend::start(canonical<T>(std::move(op)), std::addressof(init))) {}
  template <detail::given_as<T> Init>
  requires detail::scalar<T> scanner(Op op, const Init& init)
      : scanner(std::move(op), detail::exactly<T>(init, "init")) {}

  /// Writes to `out` the total of the stream up to and including each element of `chunk`.
  template <detail::input_of<T> In, detail::output_of<T> Out>
  void inclusive(threads limit, In&& chunk, Out&& out) {
    const std::size_t n = detail::checked_size(chunk, out);
    detail::check_values<T, Op>(limit, chunk);
    backend::scan(limit, state_, std::ranges::begin(chunk), std::ranges::begin(out), n, false);
  }

  /// Writes to `out` the total() before each element of `chunk`.
  template <detail::input_of<T> In, detail::output_of<T> Out>
  void exclusive(threads limit, In&& chunk, Out&& out) {
    const std::size_t n = detail::checked_size(chunk, out);
    detail::check_values<T, Op>(limit, chunk);
    if (n > 0 && !state_.last) state_.last.emplace(total());
    backend::scan(limit, state_, std::ranges::begin(chunk), std::ranges::begin(out), n, true);
  }

  /// Takes `chunk` into the stream, and writes nothing.
  template <detail::input_of<T> In>
  void add(threads limit, In&& chunk) {
    detail::check_values<T, Op>(limit, chunk);
    backend::fold(limit, state_, std::ranges::begin(chunk), std::ranges::size(chunk));
  }

  template <detail::input_of<T> In, detail::output_of<T> Out>
  void inclusive(In&& chunk, Out&& out) {
    inclusive(threads(), chunk, out);
  }
  template <detail::input_of<T> In, detail::output_of<T> Out>
  void exclusive(In&& chunk, Out&& out) {
    exclusive(threads(), chunk, out);
  }
  template <detail::input_of<T> In>
  void add(In&& chunk) {
    add(threads(), chunk);
  }

  /// The total so far. Before any element it is `init`, or else the operator's identity; with
  /// neither, this throws std::invalid_argument.
  [[nodiscard]] T total() const {
    return state_.last ? backend::total(state_) : detail::empty_total<T, Op>();
  }

  /// The elements taken so far.
  [[nodiscard]] std::uint64_t size() const { return state_.position; }

 private:
  using backend = detail::backend_for<T, Op>;

  typename backend::state_type state_;
};

}  // namespace upsweep
