// An operator of the catalogue, chosen by name, on a type chosen at run time. Its traits decide
// what it computes in and what it answers in.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include <upsweep/scan/scanner.hpp>

#include "cli/io/message.hpp"
#include "cli/scan/block.hpp"
#include "cli/scan/command.hpp"

namespace upsweep::cli {

/// Op on slices of `length` values of W, the working type. Each call returns whether an integer
/// result has wrapped.
template <class W, class Op>
struct typed_scan {
  using partial = detail::partial_t<Op, W>;
  using output = detail::output_t<Op, W>;
  using backend = detail::backend_for<partial, Op>;

  static constexpr bool can_overflow =
      detail::wraps<Op, partial> && detail::grows<Op, partial> && std::same_as<partial, output>;

  const scan_options& options;
  scan_types types;
  std::uint64_t length;
  /// The identity of a result that is narrower than W. Any other is no `init`: 0 + -0 is not -0.
  std::optional<partial> identity = {};

  [[nodiscard]] const partial* init() const { return identity ? &*identity : nullptr; }

  /// Takes `state` over the next `count` values of one slice.
  bool scan_chunk(typename backend::state_type& state, const block& values, std::size_t count,
                  bool ends_slice) const {
    const auto* x = static_cast<const W*>(values.x());
    auto* y = static_cast<output*>(values.y());
    bool wrapped = false;
    if constexpr (can_overflow) {
      if (state.last && !options.exclusive) {
        const output before = backend::total(state);
        wrapped = any_wraps(&before, x, 1);
      }
    }
    backend::scan(options.limit, state, x, y, count, options.exclusive);
    if (options.exclusive && !ends_slice) wrapped |= any_wraps(y + count - 1, x + count - 1, 1);
    return finish(x, y, {1, count, 1}) || wrapped;
  }

  /// Checks each step within the slices that were scanned from `x` to `y`, and makes an index count
  /// in the order of the file.
  bool finish(const W* x, output* y, slices shape) const {
    if constexpr (detail::locates<Op, partial>) {
      const auto last = static_cast<output>(length - 1);
      for (std::size_t i = 0, n = options.reverse ? shape.count() : 0; i < n; ++i)
        y[i] = y[i] < 0 ? y[i] : last - y[i];
    }
    const std::size_t slab = shape.length * shape.inner;
    bool wrapped = false;
    for (std::size_t at = 0; types.may_overflow && at < shape.count(); at += slab) {
      const std::size_t next = at + (options.exclusive ? 0 : shape.inner);
      wrapped |= any_wraps(y + at, x + next, slab - shape.inner);
    }
    return wrapped;
  }

  /// Whether any step from a result y[i] by a value x[i] has another result in twice the width.
  bool any_wraps(const output* y, const W* x, std::size_t count) const {
    bool wrapped = false;
    if constexpr (can_overflow) {
      __extension__ using twice =
          std::conditional_t<std::is_signed_v<output>, __int128, unsigned __int128>;
      for (std::size_t i = 0; types.may_overflow && i < count; ++i) {
        const twice next =
            canonical<output>(Op{})(twice{y[i]}, twice{detail::lift<output, Op>(x[i], 0)});
        wrapped |= next != static_cast<output>(next);
      }
    }
    return wrapped;
  }
};

/// Integers are computed at 64 bits where Op asks for that or cannot tell, so that few scans are
/// compiled; otherwise in their own type; and as `double` if Op takes none.
template <class Op, class E, class V = detail::widened_t<E>, class Wide = wide_t<E>>
auto working_value() {
  using P = detail::partial_t<Op, Wide>;
  if constexpr (std::integral<V> && !detail::defined_on<Op, V>) {
    return double{};
  } else if constexpr (detail::grows<Op, P> || detail::wraps<Op, P> || detail::selects<Op, P> ||
                       detail::locates<Op, P>) {
    return Wide{};
  } else {
    return V{};
  }
}

/// Calls `f(typed_scan)` for the operator that `options` names, on slices of `length` values of
/// `input`. Throws if it does not take such values.
template <class F>
void with_typed_scan(const scan_options& options, dtype input, std::uint64_t length, F f) {
  const auto bind = [&]<class Op, class E>(Op, E) {
    using V = detail::widened_t<E>;
    using W = decltype(working_value<Op, E>());
    using P = detail::partial_t<Op, W>;
    using Out = detail::output_t<Op, W>;
    if constexpr (detail::defined_on<Op, W> && storable<Out>) {
      // An adaptor that does nothing to this type shares the scans of what it adapts.
      constexpr bool plain = !detail::lifts<Op, W> && !detail::lowers<Op, P>;
      constexpr bool narrows = std::integral<W> && !std::same_as<V, W> && std::same_as<P, Out> &&
                               std::same_as<P, W> && !detail::grows<Op, P>;
      using scan_type = typed_scan<W, std::conditional_t<plain, detail::combine_t<Op>, Op>>;
      // Fewer than 2^31 values of at most 32 bits always have a 64-bit sum.
      const bool sum_fits = detail::acts_as<Op, P, plus> && sizeof(E) < 8 && length >> 31 == 0;
      scan_type scan{options,
                     {input.native(), detail::element_of<W>, detail::element_of<Out>,
                      detail::element_of<std::conditional_t<narrows, V, Out>>,
                      scan_type::can_overflow && !sum_fits},
                     length};
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): a number, whose sign should extend
      if constexpr (narrows) scan.identity = traits_of<Op, V>::identity();
      f(scan);
    } else {
      fail("--op " + options.op, "not defined for " + input.name() + " values");
    }
  };
  const bool found = detail::with_operator(
      options.op, [&](auto op) { with_dtype(input, [&](auto value) { bind(op, value); }); });
  if (!found) fail("--op " + options.op, "no such operator");
}

}  // namespace upsweep::cli
