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

  /// Whether every finite, non-zero value is within 2^31 of one, and so every partial product
  /// within 2^496.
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

  /// Multiplies by a carry. The exponent goes in two steps, and the first can round only where the
  /// second gives zero or infinity.
  struct scale_by {
    V mantissa, excess, power;

    HWY_INLINE explicit scale_by(const partial_type& carry) {
      const std::int64_t exponent = std::clamp<std::int64_t>(carry.exponent, -1600, 1600);
      const std::int64_t usual = std::clamp<std::int64_t>(exponent, -1000, 1000);
      mantissa = hn::Set(tag<double>(), carry.mantissa);
      excess = hn::Set(tag<double>(), order::power_of_two(exponent - usual));
      power = hn::Set(tag<double>(), order::power_of_two(usual));
    }

    HWY_INLINE V operator()(V v) const {
      return hn::Mul(hn::Mul(hn::Mul(mantissa, v), excess), power);
    }
  };

  static HWY_INLINE partial_type scan_block(block<double>& values) {
    values.scan<vector_operator<multiplies, double>>();
    return order::split(hn::GetLane(values.total()));
  }

  static HWY_FLATTEN void scan_blocks(state_type& state, const double* in, double* out,
                                      std::size_t n) {
    for (std::size_t i = 0; i < n; i += order::block_size) {
      auto values = block<double>::load(in + i);
      if (!moderate(values)) {
        reference::scan(state, in + i, out + i, order::block_size);
        continue;
      }
      const partial_type total = scan_block(values);
      values.store(out + i, scale_by(state.carry.before_block.value_or(partial_type{1, 0})));
      const std::uint64_t end = state.position + order::block_size - 1;
      pass_staged(state, state.tile.end_block({}, total, end), order::block_size);
      out[i + order::block_size - 1] = *state.last;
    }
  }

  static HWY_FLATTEN partial_type stage(Order::tile& tile, std::size_t at, const double* in,
                                        double* staged, std::size_t n) {
    partial_type partial{};
    for (std::size_t i = 0; i < n; i += order::block_size) {
      auto values = block<double>::load(in + i);
      partial = moderate(values)
                    ? tile.end_block({}, scan_block(values), at + i + order::block_size - 1)
                    : reference::stage(tile, at + i, in + i, nullptr, order::block_size);
    }
    reference::keep(in, staged, n);
    return partial;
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
