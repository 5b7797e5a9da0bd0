// The kernel for real floating-point products, in order::product.
//
// A block of moderate factors is multiplied as it is, and only the carries keep an exponent apart.
// In any other block, each factor does.
#include "simd/targets.hpp"

#include "simd/reference_kernel.hpp"

#include "simd/each_target.hpp"

#include "simd/block_loops-inl.hpp"

#include "simd/moderate-inl.hpp"
#include "simd/scaled-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

struct product_kernel {
  using Order = order::product<double>;
  using state_type = order::accumulator<Order>;
  using partial_type = Order::partial_type;
  using V = hn::Vec<walk_tag<double>>;
  using on_vectors = vector_operator<multiplies, double>;
  using on_exponents = vector_operator<plus, double>;
  using scaled = scaled_vectors<walk_tag<double>>;

  static constexpr partial_type one{1, 0};

  /// A tile's total so far, with its mantissa in every lane. It is split again only when that and a
  /// block's prefixes might not stay within 2^928.
  struct running_total {
    V mantissa;
    std::int64_t exponent;

    explicit HWY_INLINE running_total(const partial_type& run)
        : mantissa(filled(run.mantissa)), exponent(run.exponent) {}

    /// Whether it must be tidied before a moderate block, which may also be `near` one.
    [[nodiscard]] HWY_INLINE bool crowded(bool near) const {
      const std::uint64_t field = order::to_bits(hn::GetLane(mantissa)) << 1 >> 53;
      const std::uint64_t room = near ? 400 : 30;
      return field - (order::exponent_bias - room) > 2 * room && field != 0 && field != 0x7ff;
    }

    [[nodiscard]] HWY_INLINE partial_type tidied() const {
      return order::split(hn::GetLane(mantissa), exponent);
    }
  };

  /// Partials to outputs, level by level. The exponent goes in two steps, of which the first rides
  /// on the tiles' mantissa. That can leave the normal range only where the second gives zero or
  /// infinity, and a small exponent needs no second.
  class carried {
   public:
    HWY_INLINE carried(const Order::carry& carry, std::int64_t exponent) {
      const partial_type in_group = carry.run.value_or(one);
      const partial_type before = carry.before_group.value_or(one);
      // A zero or an infinity must not meet one that the first step made.
      const double both = in_group.mantissa * before.mantissa;
      const std::int64_t farthest = both != 0 && std::isfinite(both) ? 2040 : 0;
      exponent = std::clamp(exponent + in_group.exponent + before.exponent, -farthest, farthest);
      vanishes_ = exponent == -2040;
      if (vanishes_) exponent = 0;
      one_step_ = !carry.before_group && std::abs(exponent) <= 90;
      const std::int64_t second = one_step_ ? 0 : exponent / 2;
      tiles_ = filled(in_group.mantissa * order::power_of_two(exponent - second));
      groups_ = filled(before.mantissa);
      power_ = filled(order::power_of_two(second));
    }

    template <class Block>
    HWY_INLINE void apply(Block& partials) const {
      if (vanishes_) {  // a multiplication that underflows is slow
        partials.transform([](V v) HWY_ATTR {
          return hn::IfThenElse(hn::IsFinite(v), hn::And(v, filled(-0.0)), v);
        });
      }
      partials.transform([this](V v) HWY_ATTR { return hn::Mul(tiles_, v); });
      if (one_step_) return;
      partials.transform([this](V v) HWY_ATTR { return hn::Mul(hn::Mul(groups_, v), power_); });
    }

   private:
    V tiles_, groups_, power_;
    bool vanishes_, one_step_;
  };

  static HWY_INLINE partial_type keep_run(Order::tile& tile, const running_total& run,
                                          std::uint64_t next) {
    const partial_type tidied = run.tidied();
    tile.run = tidied;
    if (next % order::tile_size == 0) tile.run.reset();
    return tidied;
  }

  /// Takes blocks while they are moderate, and returns how many elements that was.
  template <class Walker, class E>
  static HWY_INLINE std::size_t scan_moderate(state_type& state, stepped<const E> in, stepped<E> to,
                                              std::size_t n, scan_mode mode) {
    typename Walker::writer out(to, mode, state.last.value_or(0));
    running_total run(state.tile.run.value_or(one));
    carried carry(state.carry, run.exponent);
    std::size_t i = 0;
    for (; i < n; i += order::block_size) {
      auto values = Walker::load(in + i);
      const bool near = near_one(values.v);
      if (HWY_UNLIKELY(!near && !moderate(values.v))) break;
      if (HWY_UNLIKELY(run.crowded(near))) {
        run = running_total(run.tidied());
        carry = carried(state.carry, run.exponent);
      }
      values.template scan<on_vectors>();
      const V total = values.total();
      values.transform([&](V v) HWY_ATTR { return hn::Mul(run.mantissa, v); });
      run.mantissa = hn::Mul(run.mantissa, total);
      carry.apply(values);
      out.put(i, values);
    }
    if (i > 0) pass_over(state, keep_run(state.tile, run, state.position + i), i);
    return i;
  }

  /// Leaves the block's mantissas, and returns its exponents.
  template <class Block>
  static HWY_INLINE Block split(Block& values) {
    Block exponents;
#pragma GCC unroll 16
    for (std::size_t k = 0; k < Block::vectors; ++k) {
      const scaled::partial parts = scaled::lift(values.v[k]);
      values.v[k] = parts.mantissa;
      exponents.v[k] = parts.exponent;
    }
    return exponents;
  }

  static HWY_INLINE std::int64_t exponent_in(V v) {
    return static_cast<std::int64_t>(hn::GetLane(v));
  }

  /// Takes blocks of any factors, and returns how many elements that was. It stops at a length that
  /// repays the change of loop.
  template <class Walker, class E>
  static HWY_INLINE std::size_t scan_scaled(state_type& state, stepped<const E> in, stepped<E> to,
                                            std::size_t n, scan_mode mode) {
    n = std::min(n, 16 * order::block_size);
    typename Walker::writer out(to, mode, state.last.value_or(0));
    const auto tiles = scaled::filled(state.carry.run.value_or(one));
    const auto groups = scaled::filled(state.carry.before_group.value_or(one));
    auto run = scaled::filled(state.tile.run.value_or(one));
    for (std::size_t i = 0; i < n; i += order::block_size) {
      auto values = Walker::load(in + i);
      auto exponents = split(values);
      values.template scan<on_vectors>();
      exponents.template scan<on_exponents>();
      const scaled::partial total{values.total(), exponents.total()};
      const V before = hn::Add(hn::Add(groups.exponent, tiles.exponent), run.exponent);
      const V* exponent = exponents.v;
      values.transform([&](V v) HWY_ATTR {
        v = hn::Mul(groups.mantissa, hn::Mul(tiles.mantissa, hn::Mul(run.mantissa, v)));
        return scaled::lower<E>({v, hn::Add(before, *exponent++)});
      });
      run = scaled::tidy(scaled::combine(run, total));
      out.put(i, values);
    }
    const running_total last({hn::GetLane(run.mantissa), exponent_in(run.exponent)});
    pass_over(state, keep_run(state.tile, last, state.position + n), n);
    return n;
  }

  template <class Walker, class E = typename Walker::element>
  static HWY_FLATTEN void scan_blocks(state_type& state, stepped<const E> from, stepped<E> out,
                                      std::size_t n, scan_mode mode) {
    const auto in = Walker::reading(from);
    for (std::size_t i = 0; i < n;) {
      i += scan_moderate<Walker>(state, in + i, out + i, n - i, mode);
      if (i < n) i += scan_scaled<Walker>(state, in + i, out + i, n - i, mode);
    }
  }

  template <class Walker, class E = typename Walker::element>
  static HWY_FLATTEN partial_type fold_blocks(Order::tile& tile, std::size_t at,
                                              stepped<const E> from, std::size_t n) {
    const auto in = Walker::reading(from);
    running_total run(tile.run.value_or(one));
    for (std::size_t i = 0; i < n; i += order::block_size) {
      auto values = Walker::load(in + i);
      const bool near = near_one(values.v);
      const bool extreme = !near && !moderate(values.v);
      if (HWY_UNLIKELY(run.crowded(near))) run = running_total(run.tidied());
      if (HWY_UNLIKELY(extreme)) {
        run.exponent += exponent_in(split(values).template fold<on_exponents>());
      }
      run.mantissa = hn::Mul(run.mantissa, values.template fold<on_vectors>());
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
