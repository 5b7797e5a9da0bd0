// Kernels for the exact operators, by their vector forms where they have them.
#include "simd/targets.hpp"

#include "simd/kernel.hpp"

#include "simd/each_target.hpp"

#include "simd/widening_sum-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

template <class Any>
struct exact_kernel {
  using Order = Any;
  using T = typename Order::value_type;
  using Op = decltype(Order::op);
  using V = hn::Vec<walk_tag<T>>;
  using on_vectors = vector_operator<Op, T>;
  using state_type = order::accumulator<Order>;
  using tile_type = typename Order::tile;

  static constexpr T identity = operator_traits<Op, T>::identity();

  static constexpr bool vectorised = vectorises<Op, T> && commutative_on<Op, T>;

  template <bool Exclusive>
  static HWY_INLINE T loop(T total, stepped<const T> in, stepped<T> out, std::size_t i,
                           std::size_t end) {
#pragma GCC unroll 4
    for (; i < end; ++i) {
      const T next = Op{}(total, in[i]);
      out[i] = Exclusive ? total : next;
      total = next;
    }
    return total;
  }

  static HWY_NOINLINE T scan_each(T total, const any_array& in, const any_array& out, std::size_t i,
                                  std::size_t end, bool exclusive) {
    return exclusive ? loop<true>(total, in, out, i, end) : loop<false>(total, in, out, i, end);
  }

  static void scan_plainly(state_type& state, const any_array& in, const any_array& out,
                           std::size_t n, scan_mode mode) {
    state.jump(scan_each(state.last.value_or(identity), in, out, 0, n, mode.exclusive), n);
  }

  /// Each output is the one a vector earlier, combined with the window of inputs since then.
  template <walk How>
  static void scan(state_type& state, const any_array& from, const any_array& to, std::size_t n,
                   scan_mode mode) {
    using Walker = walker<T, T, How>;
    using moves = typename Walker::block_type::moves;
    T total = state.last.value_or(identity);
    std::size_t i = 0;
    if (mode.bypass_cache) {
      i = std::min(n, order::until_start(order::block_size, state.position));
      total = scan_each(total, from, to, 0, i, mode.exclusive);
    }
    if (n - i >= order::block_size) {
      const auto in = Walker::reading(from);
      typename Walker::writer out(to, mode, total);
      sliding_window<on_vectors, moves, V> window(on_vectors::encode(filled(identity)));
      V run = on_vectors::encode(filled(total));
      for (; i + order::block_size <= n; i += order::block_size) {
        auto values = Walker::load(in + i);
        values.transform([&](V v) HWY_ATTR {
          run = on_vectors::combine(run, window.push(on_vectors::encode(v)));
          return on_vectors::decode(run);
        });
        out.put(i, values);
      }
      total = hn::GetLane(on_vectors::decode(moves::spread_last(run)));
    }
    state.jump(i < n ? scan_each(total, from, to, i, n, mode.exclusive) : total, n);
  }

  /// The operators commute, so each lane can keep a total of its own, in either direction.
  static T fold(tile_type& tile, std::size_t /*at*/, const any_array& from, std::size_t n) {
    stepped<const T> in = from;
    T total = tile.run.value_or(identity);
    std::size_t i = 0;
    if constexpr (vectorised) {
      if (in.step == -1) in = {&in[n - 1], 1};
      if (in.step == 1 && n >= order::block_size) {
        using Walker = walker<T, T, walk::forwards>;
        auto totals = Walker::load(in);
        totals.transform([](V v) HWY_ATTR { return on_vectors::encode(v); });
#pragma GCC unroll 2
        for (i = order::block_size; i + order::block_size <= n; i += order::block_size) {
          const auto values = Walker::load(Walker::reading(in) + i);
#pragma GCC unroll 16
          for (std::size_t k = 0; k < values.vectors; ++k)
            totals.v[k] = on_vectors::combine(totals.v[k], on_vectors::encode(values.v[k]));
        }
        total = Op{}(total, hn::GetLane(on_vectors::decode(totals.template fold<on_vectors>())));
      }
    }
#pragma GCC unroll 4
    for (; i < n; ++i) total = Op{}(total, in[i]);
    return *(tile.run = total);
  }

  template <class E>
  static T fold_narrow(tile_type& tile, std::size_t /*at*/, const any_array& in, std::size_t n) {
    const E* const first = in.step > 0 ? in.as<E>() : in.as<E>() - (n - 1);
    return *(tile.run = tile.run.value_or(0) + widening_sum(first, n));
  }

  static typename kernel<Order>::scan_loop scan_for(const any_array& in, const any_array& out) {
    if (!both_of<T>(in, out)) return nullptr;
    if constexpr (vectorised) {
      if (in.step == 1 && out.step == 1) return scan<walk::forwards>;
      if (in.step == -1 && out.step == -1) return scan<walk::backwards>;
      if (out.step == 1) return scan<walk::gathers>;
      if (std::floating_point<T>) return nullptr;  // whose loop has branches
    }
    return scan_plainly;
  }

  static typename kernel<Order>::fold_loop fold_for(const any_array& in) {
    const bool dense = in.step == 1 || in.step == -1;
    if (in.as<T>() != nullptr) return dense || detail::integer<T> ? fold : nullptr;
    if constexpr (vectorised && std::same_as<Op, plus> && sizeof(T) == 8) {
      static constexpr auto narrow = detail::map_elements(pick_narrow());
      if (dense && in.data != nullptr) return narrow[in.type.index];
    }
    return nullptr;
  }

  struct carried {
    V before;

    explicit HWY_INLINE carried(const typename Order::carry& carry)
        : before(on_vectors::encode(filled(carry.before.value_or(identity)))) {}

    template <class Block>
    HWY_INLINE void apply(Block& partials) const {
      partials.transform([this](V v) HWY_ATTR {
        return on_vectors::decode(on_vectors::combine(before, on_vectors::encode(v)));
      });
    }
  };

  using finishing =
      std::conditional_t<vectorised, block_loops<exact_kernel, T>, reference_kernel<Order>>;

  struct pick_narrow {
    template <class E>
    constexpr typename kernel<Order>::fold_loop operator()(detail::element<E>) const {
      if constexpr (std::integral<E> && sizeof(E) < sizeof(T)) return fold_narrow<E>;
      return nullptr;
    }
  };

  static constexpr kernel<Order> table{scan_for, fold_for, finishing::finish_for};
};

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::simd {

template <class Op, class T>
const kernel<order::any<T, Op>>* exact_kernel_for() {
  using Order = order::any<T, Op>;
  if constexpr (detail::has_kernel<Op, T> && exact_on<Op, T>) {
    return UPSWEEP_DISPATCH(exact_kernel<Order>::table);
  }
  return nullptr;
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are types
#define UPSWEEP_INSTANTIATE(Op, T) template const kernel<order::any<T, Op>>* exact_kernel_for();
UPSWEEP_KERNELS(UPSWEEP_INSTANTIATE)

}  // namespace upsweep::simd
#endif
