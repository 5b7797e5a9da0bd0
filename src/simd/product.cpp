// The kernel for real floating-point products, in order::product.
//
// A block of moderate factors is multiplied as it is, and only the carries keep an exponent apart.
// Any other block takes the reference.
#include "simd/targets.hpp"

#include "simd/kernel.hpp"

#include "simd/each_target.hpp"

#include "simd/walk-inl.hpp"

#include "simd/moderate-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

struct product_kernel {
  using Order = order::product<double>;
  using algebra = Order::algebra;
  using state_type = order::accumulator<Order>;
  using partial_type = Order::partial_type;
  using V = hn::Vec<walk_tag<double>>;
  using on_vectors = vector_operator<multiplies, double>;

  static constexpr partial_type one{1, 0};

  /// Takes a block's total into `run`, whose mantissa stays above 2^-32 unless it is special. The
  /// total is split on its own, so that one multiplication is all that the next block waits for.
  static HWY_INLINE void take_total(partial_type& run, double total, std::size_t i) {
    run = algebra::combine(run, order::split(total));
    if (order::ends(32, i / order::block_size)) run = algebra::tidy(run);
  }

  /// A block's prefixes to outputs, level by level. The mantissas' product is within 2^930, and the
  /// exponent goes in two steps, of which the first rides on `blocks`. That can leave the normal
  /// range only where the second gives zero or infinity.
  class carried {
   public:
    explicit HWY_INLINE carried(const Order::carry& carry) {
      const partial_type in_group = carry.run.value_or(one);
      const partial_type before = carry.before_group.value_or(one);
      tiles_ = filled(in_group.mantissa);
      groups_ = filled(before.mantissa);
      exponent_ = in_group.exponent + before.exponent;
      // A zero or an infinity must not meet one that the first step made.
      const double both = in_group.mantissa * before.mantissa;
      farthest_ = both != 0 && std::isfinite(both) ? 1980 : 0;
    }

    template <class Block>
    HWY_INLINE void apply(const partial_type& run, Block& prefixes) const {
      const std::int64_t exponent = std::clamp(exponent_ + run.exponent, -farthest_, farthest_);
      const std::int64_t first = exponent >> 1;
      const V blocks = filled(run.mantissa * order::power_of_two(first));
      const V power = filled(order::power_of_two(exponent - first));
      prefixes.transform([&](V prefix) HWY_ATTR {
        return hn::Mul(hn::Mul(groups_, hn::Mul(tiles_, hn::Mul(blocks, prefix))), power);
      });
    }

   private:
    V tiles_, groups_;
    std::int64_t exponent_, farthest_;
  };

  static HWY_INLINE partial_type keep_run(Order::tile& tile, const partial_type& run,
                                          std::uint64_t next) {
    const partial_type tidied = algebra::tidy(run);
    tile.run = tidied;
    if (next % order::tile_size == 0) tile.run.reset();
    return tidied;
  }

  /// Takes blocks while they are moderate, and returns how many elements that was.
  template <class Walker, class E>
  static HWY_INLINE std::size_t scan_moderate(state_type& state, stepped<const E> in, stepped<E> to,
                                              std::size_t n, scan_mode mode) {
    typename Walker::writer out(to, mode, state.last.value_or(0));
    const carried carry(state.carry);
    partial_type run = state.tile.run.value_or(one);
    std::size_t i = 0;
    for (; i < n; i += order::block_size) {
      auto values = Walker::load(in + i);
      if (!moderate(values.v)) break;
      values.template scan<on_vectors>();
      const double total = hn::GetLane(values.total());
      carry.apply(run, values);
      take_total(run, total, i);
      out.put(i, values);
    }
    if (i > 0) pass_over(state, keep_run(state.tile, run, state.position + i), i);
    return i;
  }

  template <class Walker, class E = typename Walker::part>
  static HWY_FLATTEN void scan_blocks(state_type& state, stepped<const E> from, stepped<E> out,
                                      std::size_t n, scan_mode mode) {
    const auto in = Walker::reading(from);
    for (std::size_t i = 0; i < n; i += order::block_size) {
      i += scan_moderate<Walker>(state, in + i, out + i, n - i, mode);
      if (i == n) return;
      reference_kernel<Order, E>::scan(state, in + i, out + i, order::block_size, mode.exclusive);
    }
  }

  template <class Walker, class E = typename Walker::part>
  static HWY_FLATTEN partial_type fold_blocks(Order::tile& tile, std::size_t at,
                                              stepped<const E> from, std::size_t n) {
    const auto in = Walker::reading(from);
    partial_type run = tile.run.value_or(one);
    for (std::size_t i = 0; i < n; i += order::block_size) {
      const auto values = Walker::load(in + i);
      if (moderate(values.v)) {
        take_total(run, hn::GetLane(values.template fold<on_vectors>()), i);
      } else {
        tile.run = run;
        run = reference_kernel<Order, E>::fold(tile, at + i, in + i, order::block_size);
      }
    }
    return keep_run(tile, run, at + n);
  }
};

constexpr auto product_table = kernel_of<product_kernel::Order, block_loops<product_kernel, double>,
                                         block_loops<product_kernel, float>>();

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::simd {

const kernel<order::product<double>>& kernel_for(order::product<double>) {
  return *UPSWEEP_DISPATCH(product_table);
}

}  // namespace upsweep::simd
#endif
