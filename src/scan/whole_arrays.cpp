// A scan or reduction that is a whole call. A short one is scalar code with no accumulator, which
// would cost more than the work.
#include <upsweep/detail/scan/compiled.hpp>

#include <algorithm>
#include <cstddef>
#include <utility>

#include <upsweep/detail/operators/scope.hpp>

#include "scan/strips.hpp"
#include "simd/exponent_window.hpp"
#include "simd/kernel.hpp"

namespace upsweep::detail {
namespace {

using simd::stepped;

/// The start of Op's order on elements of E. `take(i, output)` gets each output.
template <class Op, class E>
struct first_blocks {
  using T = compute_t<Op, E>;
  using Order = order::order_of<T, Op>;

  static constexpr bool sums = std::same_as<Order, order::sum<T>>;
  static constexpr bool multiplies = std::same_as<Order, order::product<double>>;

  /// Whether this is faster than the kernel, and has its bits.
  static bool serve(stepped<const E> in, std::size_t n, const E* init) {
    if constexpr (multiplies) {
      // Scaling changes no rounding, so factors whose product cannot leave the range need none.
      const std::size_t factors = n + (init != nullptr ? 1 : 0);
      if (factors >= 64) return false;
      const unsigned reach = factors < 16 ? 64 : factors < 32 ? 32 : 16;
      return within(in.step > 0 ? in.data : &in[n - 1], n, reach) &&
             (init == nullptr || within(init, 1, reach));
    } else {
      return n < (sums ? 4 : Order::exact ? 2 : 0) * order::block_size;
    }
  }

  template <class Take>
  [[gnu::always_inline]] static T run(stepped<const E> in, std::size_t n, const E* init,
                                      const Take& take) {
    if constexpr (Order::exact) {
      T total = init != nullptr ? *init : operator_traits<Op, T>::identity();
#pragma GCC unroll 4
      for (std::size_t i = 0; i < n; ++i) take(i, total = Op{}(total, in[i]));
      return total;
    } else if constexpr (sums || multiplies) {
      const T neutral = sums ? -T(0) : T(1);
      const T before = init != nullptr ? *init : neutral;
      T run = neutral;
      for (std::size_t first = 0;; first += order::block_size) {
        order::sklansky_block<T> block;
        T partial;
#pragma GCC unroll 16
        for (std::size_t i = 0; i < order::block_size; ++i) {
          partial = Op{}(run, block.push(order::plain_algebra<T, Op>{}, in[first + i], i));
          take(first + i, Op{}(before, partial));
          if (first + i + 1 == n) return Op{}(before, partial);
        }
        run = partial;
      }
    }
    __builtin_unreachable();
  }

 private:
  static bool within(const E* in, std::size_t n, unsigned reach) {
    using bits = unsigned_of<sizeof(E)>;
    const simd::exponent_window<E> window(reach);
    const auto above = [&](std::size_t i) { return bit_cast<bits>(in[i]) - window.least; };
    bits any = above(n - 1);
#pragma GCC unroll 2
    for (std::size_t i = 0; i + 1 < n; i += 2) any |= above(i) | above(i + 1);
    return (any & window.outside) == 0;
  }
};

template <class Op, class E, class T = compute_t<Op, E>>
auto state_from(const E* init) {
  const T first = init != nullptr ? *init : E();
  return typename compiled<Op, T>::state_type({}, init != nullptr ? &first : nullptr);
}

template <class Op, class E>
[[gnu::noinline, gnu::flatten]] void scan_with_state(threads limit, const any_array& in,
                                                     const any_array& out, std::size_t n,
                                                     const E* init, bool exclusive) {
  auto state = state_from<Op>(init);
  if (n <= short_call) {
    if (const auto loop = simd::kernel_for(state.order).scan_for(in, out))
      return loop(state, in, out, n, {exclusive});
  }
  compiled<Op, compute_t<Op, E>>::scan(limit, state, {in}, {out, {}, in.data == out.data}, n,
                                       exclusive, 0);
}

template <class Op, class E, class T = compute_t<Op, E>>
[[gnu::noinline, gnu::flatten]] E reduce_with_state(threads limit, stepped<const E> in,
                                                    std::size_t n, const E* init) {
  auto state = state_from<Op>(init);
  const source<T> from{{in.data, in.step}};
  if (n <= short_call) {
    strip_folder(simd::kernel_for(state.order), from).advance(state, 0, n);
  } else {
    compiled<Op, T>::fold(limit, state, from, n, nullptr);
  }
  return static_cast<E>(*state.last);
}

}  // namespace

template <class Op, class E>
[[gnu::flatten]] void whole_array<Op, E, true>::scan(threads limit, const E* in, E* out,
                                                     std::size_t n, const E* init,
                                                     std::ptrdiff_t step, bool exclusive) {
  if (n == 0) return;
  [[maybe_unused]] const arithmetic_scope<E> scope;
  if (!first_blocks<Op, E>::serve({in, step}, n, init)) {
    return scan_with_state<Op>(limit, {in, step}, {out, step}, n, init, exclusive);
  }
  const stepped<E> to(out, step);
  if (exclusive) {
    E last = *init;
    first_blocks<Op, E>::run({in, step}, n, init, [&](std::size_t i, auto output) {
      to[i] = std::exchange(last, static_cast<E>(output));
    });
  } else {
    first_blocks<Op, E>::run({in, step}, n, init,
                             [to](std::size_t i, auto output) { to[i] = static_cast<E>(output); });
  }
}

template <class Op, class E>
[[gnu::flatten]] void whole_array<Op, E, true>::reduce(threads limit, const E* in, E& total,
                                                       std::size_t n, const E* init,
                                                       std::ptrdiff_t step) {
  [[maybe_unused]] const arithmetic_scope<E> scope;
  if (first_blocks<Op, E>::serve({in, step}, n, init)) {
    total = static_cast<E>(first_blocks<Op, E>::run({in, step}, n, init, [](std::size_t, auto) {}));
  } else {
    total = reduce_with_state<Op>(limit, {in, step}, n, init);
  }
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are types
#define UPSWEEP_INSTANTIATE(Op, E) template struct whole_array<Op, E>;
UPSWEEP_KERNELS(UPSWEEP_INSTANTIATE)
#undef UPSWEEP_INSTANTIATE

}  // namespace upsweep::detail
