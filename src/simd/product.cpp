// The kernel for floating-point products, in order::product.
//
// Scaling by a power of two changes no rounding. So a block whose inputs are moderate can be
// multiplied as it is, and only its carry needs an exponent kept apart.
#include "simd/targets.hpp"

#include "simd/kernel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/product.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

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

  /// Multiplies by mantissa * 2^exponent. The exponent goes in two steps, and the first can round
  /// only where the second gives zero or infinity.
  struct scale_by {
    V mantissa, excess, power;

    HWY_INLINE explicit scale_by(std::int64_t exponent) : mantissa(hn::Zero(tag<double>())) {
      exponent = std::clamp<std::int64_t>(exponent, -1800, 1800);
      const std::int64_t usual = std::clamp<std::int64_t>(exponent, -1000, 1000);
      excess = hn::Set(tag<double>(), order::power_of_two(exponent - usual));
      power = hn::Set(tag<double>(), order::power_of_two(usual));
    }

    [[nodiscard]] HWY_INLINE V shift(V v) const { return hn::Mul(hn::Mul(v, excess), power); }
    HWY_INLINE V operator()(V v) const { return shift(hn::Mul(mantissa, v)); }
  };

  /// Takes moderate blocks of one tile, while there is room, and returns how many elements that
  /// was. `run` is the tile's total so far, and `before` the output before the tile.
  template <bool Stores>
  static HWY_INLINE std::size_t take_moderate(partial_type& run, const partial_type& before,
                                              const double* in, double* out, std::size_t n) {
    const V carry = hn::Set(tag<double>(), before.mantissa);
    V total = hn::Set(tag<double>(), run.mantissa);
    scale_by scale(before.exponent + run.exponent);
    scale.mantissa = hn::Mul(carry, total);
    std::size_t i = 0;
    for (; i < n && has_room(hn::GetLane(total)); i += order::block_size) {
      auto values = block<double>::load(in + i);
      if (!moderate(values)) break;
      values.scan<vector_operator<multiplies, double>>();
      total = hn::Mul(total, values.total());
      if constexpr (Stores) {
        values.store(out + i, scale);
        scale.mantissa = hn::Mul(carry, total);
        out[i + order::block_size - 1] = hn::GetLane(scale.shift(scale.mantissa));
      }
    }
    run = order::split(hn::GetLane(total), run.exponent);
    return i;
  }

  static constexpr partial_type one{0.5, 1};

  static void keep_run(Order::tile& tile, const partial_type& run, std::uint64_t next) {
    tile.run = run;
    if (next % order::tile_size == 0) tile.run.reset();
  }

  static HWY_FLATTEN void scan_blocks(state_type& state, const double* in, double* out,
                                      std::size_t n) {
    for (std::size_t i = 0, count = 0; i < n; i += count) {
      partial_type run = state.tile.run.value_or(one);
      count = take_moderate<true>(
          run, state.carry.before_tile.value_or(one), in + i, out + i,
          std::min(n - i, order::tile_size - state.position % order::tile_size));
      if (count == 0) {
        reference::scan(state, in + i, out + i, count = order::block_size);
      } else {
        pass_staged(state, run, count);
        keep_run(state.tile, run, state.position);
        out[i + count - 1] = *state.last;
      }
    }
  }

  static HWY_FLATTEN partial_type stage(Order::tile& tile, std::size_t at, const double* in,
                                        double* staged, std::size_t n) {
    partial_type run = tile.run.value_or(one);
    for (std::size_t i = 0, count = 0; i < n; i += count) {
      count = take_moderate<false>(run, one, in + i, nullptr, n - i);
      if (count == 0) {
        run = reference::stage(tile, at + i, in + i, nullptr, count = order::block_size);
      } else {
        keep_run(tile, run, at + i + count);
      }
    }
    reference::keep(in, staged, n);
    return run;
  }
};

constexpr auto scan_product =
    reference_kernel<order::product<double>>::scan_by_blocks<product_kernel::scan_blocks>;
constexpr kernel<order::product<double>> product_table{
    scan_product, product_kernel::stage, product_kernel::reference::finish<scan_product>, false};

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::simd {

const kernel<order::product<double>>& kernel_for(order::product<double>) {
  return *UPSWEEP_DISPATCH(product_table);
}

}  // namespace upsweep::simd
#endif
