// A scan of a stream.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <ranges>
#include <type_traits>
#include <utility>

#include <upsweep/scan/compiled_backend.hpp>
#include <upsweep/scan/generic_backend.hpp>

namespace upsweep {
namespace detail {

template <class T, class Op, class Canonical = canonical_t<Op, T>>
using backend_for = std::conditional_t<compiled_on<Canonical, T>, compiled_backend<T, Canonical>,
                                       generic_backend<T, Canonical>>;

}  // namespace detail

/// Scans a stream in chunks of any size, accumulating in T. The outputs have the bits of one scan
/// of the whole stream. A copy continues on its own. If the operator throws, the scanner and the
/// output are left valid but unspecified.
template <class T, operator_on<T> Op = plus>
class scanner {
 public:
  scanner() requires std::default_initializable<Op> : scanner(Op{}) {}
  explicit scanner(Op op) : state_(backend::start(canonical<T>(std::move(op)), nullptr)) {}
  /// `init` comes before the first element.
  scanner(Op op, const T& init)
      : state_(backend::start(canonical<T>(std::move(op)), std::addressof(init))) {}

  /// Writes to `out` the total of the stream up to and including each element of `chunk`.
  template <input_array In, output_array Out>
  void inclusive(threads limit, In&& chunk, Out&& out) {
    const std::size_t n = detail::checked_size(chunk, out);
    backend::scan(limit, state_, std::ranges::begin(chunk), std::ranges::begin(out), n, false);
  }

  /// Writes to `out` the total() before each element of `chunk`.
  template <input_array In, output_array Out>
  void exclusive(threads limit, In&& chunk, Out&& out) {
    const std::size_t n = detail::checked_size(chunk, out);
    if (n > 0 && !state_.last) state_.last.emplace(total());
    backend::scan(limit, state_, std::ranges::begin(chunk), std::ranges::begin(out), n, true);
  }

  /// Takes `chunk` into the stream, and writes nothing.
  template <input_array In>
  void add(threads limit, In&& chunk) {
    backend::fold(limit, state_, std::ranges::begin(chunk), std::ranges::size(chunk));
  }

  template <input_array In, output_array Out>
  void inclusive(In&& chunk, Out&& out) {
    inclusive(threads(), chunk, out);
  }
  template <input_array In, output_array Out>
  void exclusive(In&& chunk, Out&& out) {
    exclusive(threads(), chunk, out);
  }
  template <input_array In>
  void add(In&& chunk) {
    add(threads(), chunk);
  }

  /// The total so far. Before any element it is `init`, or else the operator's identity; with
  /// neither, this throws std::invalid_argument.
  [[nodiscard]] T total() const {
    if (state_.last) return backend::total(state_);
    if constexpr (has_identity<Op, T>) {
      return traits_of<Op, T>::identity();
    } else {
      detail::refuse("no elements have no total, unless there is an init or an identity");
    }
  }

  /// The elements taken so far.
  [[nodiscard]] std::uint64_t size() const { return state_.position; }

 private:
  using backend = detail::backend_for<T, Op>;

  typename backend::state_type state_;
};

}  // namespace upsweep
