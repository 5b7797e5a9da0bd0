// Scalar loops for an exact operator, at any steps: for the ends of an array, and where vectors
// gain nothing.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include "simd/kernel.hpp"

namespace upsweep::simd {

/// The inputs are of E, which is T or a narrower integer.
template <class Op, class T, class E = T>
struct exact_loops {
  using state_type = order::accumulator<order::any<T, Op>>;

  static constexpr T identity = operator_traits<Op, T>::identity();

  /// Any byte but 0 is a true `bool`.
  [[gnu::always_inline]] static T read(const E& element) {
    if constexpr (std::same_as<E, bool>) return reinterpret_cast<const std::uint8_t&>(element) != 0;
    return static_cast<T>(element);  // NOLINT(bugprone-signed-char-misuse): a number
  }

  /// Stops the compiler from regrouping integer operations into one chain.
  [[gnu::always_inline]] static T kept_apart(T value) {
    if constexpr (detail::integer<T>) asm("" : "+r"(value));
    return value;
  }

  /// The plain loop, by pairs, which halves its chain of dependent steps.
  template <bool Exclusive>
  [[gnu::always_inline]] static T loop(T total, stepped<const E> in, stepped<T> out, std::size_t i,
                                       std::size_t end) {
    auto from = static_cast<std::ptrdiff_t>(i) * in.step;
    auto to = static_cast<std::ptrdiff_t>(i) * out.step;
#pragma GCC unroll 2
    for (std::size_t pairs = (end - i) / 2; pairs > 0;
         --pairs, from += 2 * in.step, to += 2 * out.step) {
      const T first = read(in.data[from]), middle = Op{}(total, first);
      const T next = Op{}(total, kept_apart(Op{}(first, read(in.data[from + in.step]))));
      out.data[to] = Exclusive ? total : middle;
      out.data[to + out.step] = Exclusive ? middle : next;
      total = next;
    }
    if ((end - i) % 2 == 0) return total;
    const T next = Op{}(total, read(in.data[from]));
    out.data[to] = Exclusive ? total : next;
    return next;
  }

  UPSWEEP_OUT_OF_LINE static T scan_each(T total, const any_array& in, const any_array& out,
                                         std::size_t i, std::size_t end, bool exclusive) {
    return exclusive ? loop<true>(total, in, out, i, end) : loop<false>(total, in, out, i, end);
  }

  static void scan(state_type& state, const any_array& in, const any_array& out, std::size_t n,
                   scan_mode mode) {
    state.jump(scan_each(state.last.value_or(identity), in, out, 0, n, mode.exclusive), n);
  }

  UPSWEEP_OUT_OF_LINE static T fold_each(T total, stepped<const T> in, std::size_t i,
                                         std::size_t end) {
    auto at = static_cast<std::ptrdiff_t>(i) * in.step;
    for (; i + 4 <= end; i += 4, at += 4 * in.step) {
      const T* const x = in.data + at;
      total = Op{}(total,
                   kept_apart(Op{}(Op{}(x[0], x[in.step]), Op{}(x[2 * in.step], x[3 * in.step]))));
    }
    for (; i < end; ++i, at += in.step) total = Op{}(total, in.data[at]);
    return total;
  }
};

}  // namespace upsweep::simd
