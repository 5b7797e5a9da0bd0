// The kernel for floating-point products, in order::product.
//
// Scaling by a power of two changes no rounding. So a block whose inputs are moderate can be
// multiplied as it is, and only its carry needs an exponent kept apart.
#include "simd/targets.hpp"

#include "simd/kernel.hpp"

#include "simd/each_target.hpp"

#include "simd/operators-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

struct product_kernel {
  using Order = order::product<double>;
  using state_type = order::accumulator<Order>;
  using partial_type = Order::partial_type;
  using reference = reference_kernel<Order>;
  using V = vector<double>;

  /// Whether every value is zero, NaN or within a factor 2^31 of one, and so every other partial
  /// product within 2^496.
  static HWY_INLINE bool moderate(const block<double>& values) {
    const tag<double> d;
    auto extreme = hn::FirstN(d, 0);
#pragma GCC unroll 16
    for (const V& v : values.v) {
      const V size = hn::Abs(v);
      const auto tiny = hn::And(hn::Gt(size, hn::Zero(d)), hn::Lt(size, hn::Set(d, 0x1p-31)));
      extreme = hn::Or(extreme, hn::Or(tiny, hn::Gt(size, hn::Set(d, 0x1p31))));
    }
    return hn::AllFalse(d, extreme);
  }

  /// Whether a tile's total so far can take another moderate block without being split.
  static HWY_INLINE bool has_room(double run) {
    const double size = std::fabs(run);
    return (size > 0x1p-200 && size < 0x1p200) || size == 0 || !std::isfinite(size);
  }

  static constexpr partial_type one{0.5, 1};

  /// A block's prefixes to outputs, level by level. The exponent goes in two steps, of which the
  /// first rides on `tiles`, and can leave the normal range only where the second gives zero or
  /// infinity.
  struct carried {
    V blocks, tiles, groups, power;

    HWY_INLINE carried(const partial_type& run, const Order::carry& carry)
        : blocks(hn::Set(tag<double>(), run.mantissa)) {
      const partial_type in_group = carry.run.value_or(one);
      const partial_type before = carry.before_group.value_or(one);
      // A zero or an infinity must not meet one that the first step made.
      const bool ordinary = before.mantissa != 0 && std::isfinite(before.mantissa);
      const std::int64_t exponent = std::clamp<std::int64_t>(
          ordinary ? before.exponent + in_group.exponent + run.exponent : 0, -1800, 1800);
      const std::int64_t usual = std::clamp<std::int64_t>(exponent, -1000, 1000);
      tiles = hn::Set(tag<double>(), in_group.mantissa * order::power_of_two(exponent - usual));
      groups = hn::Set(tag<double>(), before.mantissa);
      power = hn::Set(tag<double>(), order::power_of_two(usual));
    }

    HWY_INLINE V operator()(V prefix) const {
      return hn::Mul(hn::Mul(groups, hn::Mul(tiles, hn::Mul(blocks, prefix))), power);
    }
  };

  /// Takes moderate blocks of one tile, while there is room, and returns how many elements that
  /// was. `run` is the tile's total so far.
  template <bool Stores>
  static HWY_INLINE std::size_t take_moderate(partial_type& run, const Order::carry& carry,
                                              const double* in, double* out, std::size_t n) {
    carried map(run, carry);
    std::size_t i = 0;
    for (; i < n && has_room(hn::GetLane(map.blocks)); i += order::block_size) {
      auto values = block<double>::load(in + i);
      if (!moderate(values)) break;
      values.scan<vector_operator<multiplies, double>>();
      if constexpr (Stores) values.store(out + i, map);
      map.blocks = hn::Mul(map.blocks, values.total());
    }
    run = order::split(hn::GetLane(map.blocks), run.exponent);
    return i;
  }

  static void keep_run(Order::tile& tile, const partial_type& run, std::uint64_t next) {
    tile.run = run;
    if (next % order::tile_size == 0) tile.run.reset();
  }

  static HWY_FLATTEN void scan_blocks(state_type& state, const double* in, double* out,
                                      std::size_t n) {
    for (std::size_t i = 0, count = 0; i < n; i += count) {
      partial_type run = state.tile.run.value_or(one);
      count = take_moderate<true>(
          run, state.carry, in + i, out + i,
          std::min(n - i, order::tile_size - state.position % order::tile_size));
      if (count == 0) {
        reference::scan(state, in + i, out + i, count = order::block_size);
      } else {
        pass_staged(state, run, count);
        keep_run(state.tile, run, state.position);
      }
    }
  }

  static HWY_FLATTEN partial_type stage(Order::tile& tile, std::size_t at, const double* in,
                                        std::size_t n) {
    partial_type run = tile.run.value_or(one);
    for (std::size_t i = 0, count = 0; i < n; i += count) {
      count = take_moderate<false>(run, {}, in + i, nullptr, n - i);
      if (count == 0) {
        run = reference::stage(tile, at + i, in + i, count = order::block_size);
      } else {
        keep_run(tile, run, at + i + count);
      }
    }
    return run;
  }
};

constexpr auto product_table =
    rescanning_kernel<product_kernel::Order,
                      product_kernel::reference::scan_by_blocks<product_kernel::scan_blocks>,
                      product_kernel::stage>;

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::simd {

const kernel<order::product<double>>& kernel_for(order::product<double>) {
  return *UPSWEEP_DISPATCH(product_table);
}

}  // namespace upsweep::simd
#endif
