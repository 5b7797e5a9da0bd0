// Scans of an input that can only be read in sequence. Each output is written before the next
// element is read, so streams and overlapping ranges behave as in the standard's loops.
#pragma once

#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <upsweep/detail/numbers.hpp>
#include <upsweep/order/sum.hpp>

namespace upsweep::detail::numeric {

enum class outputs { none, inclusive, exclusive };

/// Op is one like upsweep::maximum, which takes two numbers only of one type.
template <class Op, class T, class Value>
concept takes_common = scalar<T> && scalar<Value> &&
    std::invocable<Op&, std::common_type_t<T, Value>, std::common_type_t<T, Value>>;

template <class T, class Op, class Total, class Value>
constexpr T combined(Op& op, Total&& total, Value&& value) {
  if constexpr (std::invocable<Op&, Total, Value>) {
    return static_cast<T>(op(std::forward<Total>(total), std::forward<Value>(value)));
  } else if constexpr (std::invocable<Op&, T&, Value>) {
    return static_cast<T>(op(total, std::forward<Value>(value)));
  } else {
    using common = std::common_type_t<T, std::remove_cvref_t<Value>>;
    return static_cast<T>(op(static_cast<common>(total), static_cast<common>(value)));
  }
}

/// Left to right from `total`, which it returns.
template <outputs Kind, class T, class Input, class Out, class Op>
constexpr T plain_loop(Input& in, Out& out, Op& op, T total) {
  for (; !in.empty(); in.pop()) {
    if constexpr (Kind == outputs::exclusive) {
      T next = in.take([&]<class V>(V&& value) {
        return numeric::combined<T>(op, total, std::forward<V>(value));
      });
      *out = std::move(total);
      total = std::move(next);
    } else {
      total = in.take([&]<class V>(V&& value) {
        return numeric::combined<T>(op, std::move(total), std::forward<V>(value));
      });
      if constexpr (Kind == outputs::inclusive) *out = total;
    }
    if constexpr (Kind != outputs::none) ++out;
  }
  return total;
}

/// order::sum in local variables, where no compiler flag can regroup it or fuse a product with it.
template <class T>
struct sum_loop {
  using part = part_t<T>;

  /// The sum of no elements, which changes no other.
  [[gnu::always_inline]] static T zero() {
    using bits = unsigned_of<sizeof(part)>;
    const auto minus = detail::bit_cast<part>(static_cast<bits>(~(~bits{0} >> 1)));
    if constexpr (complex_number<T>) {
      return hidden({minus, minus});
    } else {
      return hidden(minus);
    }
  }

  [[gnu::always_inline]] static T combine(const T& a, const T& b) { return hidden(a + b); }

  /// Takes an `init`, or none for an inclusive scan. Returns the last inclusive output.
  template <outputs Kind, class Input, class Out, class... Init>
  static T run(Input& given, Out& end, const Init&... init) {
    Input in = std::move(given);  // these stay in registers
    Out out = std::move(end);
    T lo = zero(), hi = lo, tiles = lo, blocks = lo, partial = lo;
    ((hi = hidden(init)), ...);
    T last = hi;
    bool carries = false;  // the first tile is spared adding their zeros
    const auto output = [&]() __attribute__((always_inline)) {
      if (carries) return combine(hi, combine(lo, combine(tiles, partial)));
      return sizeof...(Init) > 0 ? combine(hi, partial) : partial;
    };
    for (std::uint64_t index = order::block_size - 1;; index += order::block_size) {
      order::sklansky_block<T> block;
#pragma GCC unroll 16
      for (std::size_t i = 0; i < order::block_size; ++i) {
        if (in.empty()) {
          end = std::move(out);
          return output();
        }
        const T value = hidden(in.take([](const auto& x) { return static_cast<T>(x); }));
        partial = combine(blocks, block.push(sum_loop(), value, i));
        if constexpr (Kind != outputs::none) {
          const T before = std::exchange(last, output());
          *out = Kind == outputs::exclusive ? before : last;
          ++out;
        }
        in.pop();
      }
      blocks = partial;
      if (!order::ends(order::tile_size, index) || in.empty()) continue;
      carries = true;
      tiles = combine(tiles, partial);
      blocks = zero();
      if (!order::ends(order::group_size, index)) continue;
      const T corrected = combine(lo, tiles);
      const T sum = combine(hi, corrected);
      lo = lost(hi, corrected, sum);
      hi = sum;
      tiles = zero();
    }
  }

 private:
  [[gnu::always_inline]] static T hidden(const T& value) {
    if constexpr (complex_number<T>) {
      return {detail::opaque(value.real()), detail::opaque(value.imag())};
    } else {
      return detail::opaque(value);
    }
  }

  /// order::rounding_error.
  static T lost(T a, T b, T sum) {
    if constexpr (complex_number<T>) {
      return {sum_loop<part>::lost(a.real(), b.real(), sum.real()),
              sum_loop<part>::lost(a.imag(), b.imag(), sum.imag())};
    } else {
      if (std::fabs(a) < std::fabs(b)) std::swap(a, b);
      const T error = hidden(b - hidden(sum - a));
      const bool finite = !detail::is_nan(sum - hidden(sum));
      return finite && error != 0 ? error : zero();
    }
  }

  template <class>
  friend struct sum_loop;
};

}  // namespace upsweep::detail::numeric
