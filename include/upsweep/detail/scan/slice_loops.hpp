// The loops that scan or fold one slice from its start, on one thread, with any operator. They have
// the bits of order::accumulator, but keep its state in local variables, and allocate nothing.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <limits>
#include <type_traits>
#include <utility>

#include <upsweep/detail/scan/arrays.hpp>
#include <upsweep/detail/scan/slice_iterator.hpp>
#include <upsweep/order/accumulator.hpp>

UPSWEEP_BEGIN_OPTIONALS
namespace upsweep::detail {

/// For partials of T, with each element lifted by Op. The caller holds a scope_for<Op, T>.
template <class T, class Op>
struct slice_loops {
  using order_type = order::order_of<T, Op>;
  using value_type = typename order_type::value_type;

  static constexpr bool exact = order_type::exact;
  static constexpr bool tiled =
      std::same_as<order_type, order::tiled<order::plain_algebra<T, canonical_t<Op, T>>>>;
  static constexpr bool sums = std::same_as<order_type, order::sum<T>>;

  /// The longest slice that the loops take. The shortest has one element.
  static constexpr std::size_t most_length =
      tiled || sums ? order::tile_size : std::numeric_limits<std::size_t>::max();

  /// Returns the last inclusive output. `init` may be null. The scan is exclusive if there is an
  /// `opening`, which is its first output. `origin` is the index that the first lift is given.
  /// Without `Total`, the result is of no use.
  template <bool Total = true, class In, class Out>
  [[gnu::always_inline]] static value_type scan(const order_type& order, In in, Out out,
                                                std::size_t n, const value_type* init,
                                                const value_type* opening,
                                                std::uint64_t origin = 0) {
    // Where a step is one instruction, adding a stride to the output shows.
    if constexpr (exact && std::is_scalar_v<T> && std::same_as<Out, slice_iterator<T>>) {
      if (out.step == 1) return scan(order, in, &*out, n, init, opening, origin);
    }
    // An exclusive scan needs no last element, which may take two calls. One is not worth a branch.
    constexpr bool stops_early = !Total && !exact;
    value_type first = read(in, origin);
    if (opening != nullptr) {
      write(out, *opening);
      ++out;
      if (stops_early && --n == 0) return first;
    }
    // An output waits until the next element is read, which it may then overwrite.
    value_type last = walk(order, std::move(first), n, init, [&](const value_type& output) {
      value_type next = read(++in, ++origin);
      write(out, output);
      ++out;
      return next;
    });
    if (opening == nullptr || stops_early) write(out, last);
    return last;
  }

  /// The same with no outputs.
  template <class In>
  [[gnu::always_inline]] static value_type fold(const order_type& order, In in, std::size_t n,
                                                const value_type* init, std::uint64_t origin = 0) {
    value_type total = read(in, origin);
    if constexpr (exact && has_runs<In>) {  // each of which may vectorise
      if (init != nullptr) total = order.combine(*init, total);
      for_each_run(++in, n - 1, [&](auto next, std::size_t, std::size_t count) {
        for (; count > 0; --count, ++next) total = order.combine(total, read(next, ++origin));
      });
      return total;
    } else {
      return walk<false>(order, std::move(total), n, init,
                         [&](const value_type&) { return read(++in, ++origin); });
    }
  }

  template <class In>
  static value_type read(const In& in, std::uint64_t index) {
    return static_cast<value_type>(detail::lift_at<T, Op>(in, index));
  }

  template <class Out>
  static void write(const Out& out, value_type value) {
    // One instruction, where 128 bits take a slow call.
    if constexpr (std::same_as<T, int128> && !lowers<Op, T>) {
      if (const auto low = static_cast<std::int64_t>(value); low == value) {
        *out = static_cast<std::iter_value_t<Out>>(low);
        return;
      }
    }
    *out = detail::lower<std::iter_value_t<Out>, Op>(static_cast<T>(std::move(value)));
  }

  /// A block of order::sum from `value`, or its first `n` elements. `trade(partial)` takes each
  /// partial but the last, which is returned, and gives the next element.
  template <class Trade>
  [[gnu::always_inline]] static T sum_block(const order_type& order, T run, T value, std::size_t n,
                                            const Trade& trade) {
    order::sklansky_block<T> block;
#pragma GCC unroll 16
    for (std::size_t k = 0; k < order::block_size; ++k) {
      if (k > 0) value = trade(value);
      value = run + block.push(order, value, k);
      if (k + 1 == n) break;
    }
    return value;
  }

 private:
  /// `trade(output)` takes each output but the last, and gives the next element. Without `Outputs`
  /// it ignores them, so they need not be right.
  template <bool Outputs = true, class Trade>
  [[gnu::always_inline]] static value_type walk(const order_type& order, value_type first,
                                                std::size_t n, const value_type* init,
                                                const Trade& trade) {
    if constexpr (exact) {
      if (init != nullptr) first = order.combine(*init, first);
#pragma GCC unroll 4
      for (std::size_t i = 1; i < n; ++i) first = order.combine(first, trade(first));
      return first;
    } else if constexpr (tiled) {
      return walk_tile<Outputs>(order, std::move(first), n, init, trade);
    } else if constexpr (sums) {
      return walk_sum(order, first, n, init, trade);
    } else {
      order::accumulator<order_type> state(order, init);
      for (std::size_t i = 1; i < n; ++i) first = trade(state.push(std::move(first)));
      return state.push(std::move(first));
    }
  }

  /// order::sum within its first tile, where nothing has been lost and `hi` is `init`.
  template <class Trade>
  [[gnu::always_inline]] static T walk_sum(const order_type& order, T value, std::size_t n,
                                           const T* init, const Trade& trade) {
    const auto output = [init](T partial) { return init != nullptr ? *init + partial : partial; };
    for (T run = -T(0);; n -= order::block_size) {
      run = sum_block(order, run, value, n, [&](T partial) { return trade(output(partial)); });
      if (n <= order::block_size) return output(run);
      value = trade(output(run));
    }
  }

  /// order::tiled within its first tile, where the output before the tile is `init`.
  template <bool Outputs, class Trade>
  [[gnu::always_inline]] static T walk_tile(const order_type& order, T prefix, std::size_t n,
                                            const T* init, const Trade& trade) {
    // Takes `prefix` from a block's first element to the total of `count`, with the outputs before.
    const auto block = [&](const T& before, std::size_t count) __attribute__((always_inline)) {
#pragma GCC unroll 5
      for (std::size_t k = 1; k < count; ++k) {
        prefix =
            order.combine(prefix, Outputs ? trade(order.combine(before, prefix)) : trade(prefix));
      }
    };
    const std::size_t head = std::min(n, order::block_size);
    if (Outputs && init != nullptr) {
      block(T(*init), head);
    } else {
      for (std::size_t k = 1; k < head; ++k) prefix = order.combine(prefix, trade(prefix));
    }
    T run = prefix;
    for (n -= head;; n -= order::block_size) {
      T before = init != nullptr ? order.combine(*init, run) : run;
      if (n == 0) return before;
      prefix = trade(before);
      if (n < order::block_size) {
        block(before, n);
        return order.combine(before, prefix);
      }
      block(before, order::block_size);
      run = order.combine(run, prefix);
    }
  }
};

}  // namespace upsweep::detail
UPSWEEP_END_OPTIONALS
