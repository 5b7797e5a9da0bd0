// The kernel for complex products, in order::product.
//
// A block is multiplied as it is where that keeps every term normal, and so changes no rounding.
// Its last output and the carries are the reference's own steps.
#include "simd/targets.hpp"

#include "simd/reference_kernel.hpp"

#include "simd/each_target.hpp"

#include "simd/block_loops-inl.hpp"

#include "simd/moderate-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

using complex_product = order::product<std::complex<double>>;

#if HWY_TARGET == HWY_SCALAR  // whose one lane holds no complex number
constexpr auto complex_product_table =
    kernel_of<complex_product, reference_kernel<complex_product>>();
#else
struct complex_product_kernel {
  using Order = complex_product;
  using T = Order::value_type;
  using partial_type = Order::partial_type;
  using V = hn::Vec<walk_tag<T>>;
  using parts = shuffles<V, double>;

  /// detail::schoolbook_product().
  struct on_vectors {
    static HWY_INLINE V encode(V v) { return v; }
    static HWY_INLINE V combine(V a, V b) {
      const V real = parts::spread_middle<1>(a), imag = hn::DupOdd(a);
      return hn::Add(hn::Mul(real, b),
                     hn::Mul(hn::Xor(imag, filled(T(-0.0, 0.0))), parts::swap_halves<1>(b)));
    }
  };

  /// Whether each number is zero, or has a greater part within a factor `reach` of one and a lesser
  /// part that is zero or at least `ratio` times that.
  template <std::size_t Count>
  static HWY_INLINE bool within(const V (&values)[Count], double reach, double ratio) {
    const walk_tag<T> d;
    bool all = true;
    for (const V& v : values) {
      const V size = hn::Abs(v), greater = hn::Max(size, parts::swap_halves<1>(size));
      const auto near =
          hn::And(hn::Le(size, hn::Set(d, reach)), hn::Ge(greater, hn::Set(d, 1 / reach)));
      const auto fits = hn::And(near, hn::Ge(size, hn::Mul(greater, hn::Set(d, ratio))));
      all &= hn::AllTrue(d, hn::Or(fits, hn::Eq(size, hn::Zero(d))));
    }
    return all;
  }

  /// Cancellation lowers a ratio of parts by at most 2^-55 a level. So no part of a prefix of such
  /// a block is below 2^-951, unless it is zero. A term of two lesser parts may underflow, but is
  /// then lost beside that of the greater ones either way.
  template <class Block>
  static HWY_INLINE bool unscaled(const Block& values) {
    return near_one(values.v) || within(values.v, 0x1p44, 0x1p-26) ||
           within(values.v, 0x1p31, 0x1p-180);
  }

  /// The exponent goes in two steps. The first can leave the normal range only where the second
  /// gives zero or infinity.
  template <class Block>
  static HWY_INLINE void carry_in(const partial_type& before, Block& prefixes) {
    const std::int64_t exponent = std::clamp<std::int64_t>(before.exponent, -2040, 2040);
    const std::int64_t usual = std::clamp<std::int64_t>(exponent, -1020, 1020);
    const V mantissa = filled(before.mantissa);
    prefixes.transform([=](V prefix) HWY_ATTR { return on_vectors::combine(mantissa, prefix); });
    const auto scale = [&](double by) HWY_ATTR {
      prefixes.transform([=](V v) HWY_ATTR { return hn::Mul(v, filled(by)); });
    };
    if (exponent == -2040) return scale(0);  // a multiplication that underflows is slow
    if (exponent != usual) scale(order::power_of_two(exponent - usual));
    scale(order::power_of_two(usual));
  }

  template <class Walker, class E = typename Walker::element>
  static HWY_FLATTEN void scan_blocks(order::accumulator<Order>& state, stepped<const E> from,
                                      stepped<E> to, std::size_t n, scan_mode mode) {
    const auto in = Walker::reading(from);
    for (std::size_t i = 0; i < n; i += order::block_size) {
      auto values = Walker::load(in + i);
      const std::optional<partial_type>& before = state.carry.before_block;
      const V carried[] = {filled(before ? before->mantissa : T(1))};
      if (!unscaled(values) || !within(carried, 2, 0x1p-246)) {
        reference_kernel<Order, E>::scan(state, in + i, to + i, order::block_size, mode.exclusive);
        continue;
      }
      values.template scan<on_vectors>();
      const partial_type total = order::split(value_in<T>(values.total()));
      if (before) carry_in(*before, values);
      typename Walker::writer(to, {mode.exclusive}, state.last.value_or(T())).put(i, values);
      const std::uint64_t last = state.position + order::block_size - 1;
      pass_over(state, state.tile.end_block(Order{}, total, last), order::block_size);
      if (!mode.exclusive) to[i + order::block_size - 1] = static_cast<E>(*state.last);
    }
  }

  template <class Walker, class E = typename Walker::element>
  static HWY_FLATTEN partial_type fold_blocks(Order::tile& tile, std::size_t at,
                                              stepped<const E> from, std::size_t n) {
    const auto in = Walker::reading(from);
    partial_type partial{};
    for (std::size_t i = 0; i < n; i += order::block_size) {
      const auto values = Walker::load(in + i);
      if (unscaled(values)) {
        const partial_type total = order::split(value_in<T>(values.template fold<on_vectors>()));
        partial = tile.end_block(Order{}, total, at + i + order::block_size - 1);
      } else {
        partial = reference_kernel<Order, E>::fold(tile, at + i, in + i, order::block_size);
      }
    }
    return partial;
  }
};

constexpr auto complex_product_table =
    kernel_of<complex_product, block_loops<complex_product_kernel, std::complex<double>>,
              block_loops<complex_product_kernel, std::complex<float>>>();
#endif

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::simd {

const kernel<order::product<std::complex<double>>>& kernel_for(
    order::product<std::complex<double>>) {
  return *UPSWEEP_DISPATCH(complex_product_table);
}

}  // namespace upsweep::simd
#endif
