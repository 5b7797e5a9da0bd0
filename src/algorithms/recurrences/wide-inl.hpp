// order/twofold.hpp and order::recurrence::run_totals in vector lanes.
// Included once for each instruction set, after <hwy/highway.h>.

#include <cmath>

#include "simd/pinned-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::detail::recurrence::HWY_NAMESPACE {

using simd::HWY_NAMESPACE::pinned;

/// a * y - near, rounded once. `near` differs from the rounded product by an exact amount.
template <class V>
HWY_INLINE V product_minus(V a, V y, V near) {
#if HWY_NATIVE_FMA
  return hn::MulSub(a, y, near);
#else
  // Dekker's product, of halves that are rounded as integers so that no large value overflows.
  const hn::DFromV<V> d;
  const hn::RebindToUnsigned<decltype(d)> bits;
  const auto half = hn::Set(bits, std::uint64_t{1} << 26);
  const auto kept = hn::Set(bits, ~std::uint64_t{0} << 27);
  const V a_high = hn::BitCast(d, hn::And(hn::Add(hn::BitCast(bits, a), half), kept));
  const V y_high = hn::BitCast(d, hn::And(hn::Add(hn::BitCast(bits, y), half), kept));
  const V a_low = hn::Sub(a, a_high);
  const V y_low = hn::Sub(y, y_high);
  const V part = hn::Mul(a, y);
  V lost = hn::Sub(hn::Mul(a_high, y_high), part);
  lost = step(a_low, y_low, step(a_low, y_high, step(a_high, y_low, lost)));
  // It is exact unless a partial product leaves the range.
  const auto zero = hn::Or(hn::Eq(a, hn::Zero(d)), hn::Eq(y, hn::Zero(d)));
  const auto large = hn::Or(zero, hn::Gt(hn::Abs(part), hn::Set(d, 0x1p-960)));
  if (HWY_LIKELY(hn::AllTrue(d, hn::And(large, hn::Lt(hn::Abs(lost), hn::Set(d, 0x1p1000)))))) {
    return hn::Add(lost, hn::Sub(part, near));
  }
  double each[3][hn::MaxLanes(d)];
  hn::StoreU(a, d, each[0]);
  hn::StoreU(y, d, each[1]);
  hn::StoreU(near, d, each[2]);
  for (std::size_t i = 0; i < hn::MaxLanes(d); ++i) {
    each[0][i] = std::fma(each[0][i], each[1][i], -each[2][i]);
  }
  return hn::LoadU(d, each[0]);
#endif
}

/// order::wide in each lane of D.
template <class D, class T = hn::TFromD<D>>
struct wide_lanes;

template <class D>
struct wide_lanes<D, double> {
  using V = hn::Vec<D>;
  V high, low;

  // NOLINTNEXTLINE(modernize-use-equals-default): GCC cannot inline a defaulted one on AArch64
  HWY_INLINE wide_lanes() {}
  HWY_INLINE wide_lanes(V plain, V lost) : high(plain), low(lost) {}

  static HWY_INLINE wide_lanes of(V x) { return {x, hn::Zero(D())}; }
  /// A coefficient or term as the steps below take it.
  static HWY_INLINE V operand(V x) { return x; }
  static HWY_INLINE V operand(const double* from) { return hn::LoadU(D(), from); }
  static HWY_INLINE V operand(const float* from) {
    return hn::PromoteTo(D(), hn::LoadU(hn::Rebind<float, D>(), from));
  }

  template <class Table>
  static HWY_INLINE wide_lanes load(const Table& from, std::size_t i) {
    return {hn::LoadU(D(), from.high + i), hn::LoadU(D(), from.low + i)};
  }

  template <class Table>
  HWY_INLINE void store(Table& to, std::size_t i) const {
    hn::StoreU(high, D(), to.high + i);
    hn::StoreU(low, D(), to.low + i);
  }

  HWY_INLINE wide_lanes times(V a) const {
    const V part = hn::Mul(a, high);
    return {part, pinned(step(a, low, product_minus(a, high, part)))};
  }

  HWY_INLINE wide_lanes times(const wide_lanes& a) const {
    const V part = hn::Mul(a.high, high);
    return {part, step(a.high, low, step(a.low, high, product_minus(a.high, high, part)))};
  }

  HWY_INLINE wide_lanes next_offset(V a, V b) const {
    const wide_lanes next = step_and_error(a, b);
    return {next.high, pinned(step(a, low, next.low))};
  }

  HWY_INLINE wide_lanes times_plus(V a, const wide_lanes& b) const {
    const wide_lanes next = step_and_error(a, b.high);
    return {next.high, step(a, low, hn::Add(next.low, b.low))};
  }

  HWY_INLINE wide_lanes times_plus(const wide_lanes& a, const wide_lanes& b) const {
    const wide_lanes next = step_and_error(a.high, b.high);
    return {next.high, step(a.high, low, hn::Add(next.low, step(a.low, high, b.low)))};
  }

  HWY_INLINE wide_lanes normalised() const {
    const V sum = hn::Add(high, low);
    return {sum, hn::Sub(low, hn::Sub(sum, high))};
  }

  HWY_INLINE wide_lanes scaled() const { return *this; }

  static HWY_INLINE wide_lanes quotient(V x, V divisor) {
    const V reciprocal = hn::Div(hn::Set(D(), 1), divisor);
    const V part = hn::Mul(x, reciprocal);
    return {part, hn::Mul(hn::Neg(product_minus(part, divisor, x)), reciprocal)};
  }

 private:
  HWY_INLINE wide_lanes step_and_error(V a, V b) const {
    const V part = hn::Mul(a, high);
    const V sum = hn::Add(part, b);
    const V of_term = hn::Sub(sum, part);
    return {sum, hn::Add(product_minus(a, high, hn::Sub(sum, of_term)), hn::Sub(b, of_term))};
  }
};

template <class D>
struct wide_lanes<D, float> {
  static constexpr std::size_t width =
      std::clamp(lanes<double>, hn::MaxLanes(D()) / 2, hn::MaxLanes(D()));
  static constexpr bool halved = width < hn::MaxLanes(D());
  using V = hn::Vec<D>;
  using doubles = hn::CappedTag<double, width>;
  hn::Vec<doubles> lower, upper;  // the same lanes, unless `halved`

  // NOLINTNEXTLINE(modernize-use-equals-default): as above
  HWY_INLINE wide_lanes() {}
  HWY_INLINE wide_lanes(hn::Vec<doubles> first, hn::Vec<doubles> second)
      : lower(first), upper(second) {}

  static HWY_INLINE wide_lanes of(V x) {
    if constexpr (halved) {
#if HWY_TARGET != HWY_SCALAR
      return {hn::PromoteTo(doubles(), hn::LowerHalf(hn::Half<D>(), x)),
              hn::PromoteTo(doubles(), hn::UpperHalf(hn::Half<D>(), x))};
#endif
    } else {
      return {hn::PromoteTo(doubles(), x), hn::PromoteTo(doubles(), x)};
    }
  }
  static HWY_INLINE wide_lanes operand(V x) { return of(x); }
  /// From memory, the upper half needs no shuffle.
  static HWY_INLINE wide_lanes operand(const float* from) {
    const hn::Rebind<float, doubles> half;
    return {hn::PromoteTo(doubles(), hn::LoadU(half, from)),
            hn::PromoteTo(doubles(), hn::LoadU(half, from + (halved ? width : 0)))};
  }

  template <class Table>
  static HWY_INLINE wide_lanes load(const Table& from, std::size_t i) {
    return {hn::LoadU(doubles(), from.high + i),
            hn::LoadU(doubles(), from.high + i + (halved ? width : 0))};
  }

  template <class Table>
  HWY_INLINE void store(Table& to, std::size_t i) const {
    hn::StoreU(lower, doubles(), to.high + i);
    if constexpr (halved) hn::StoreU(upper, doubles(), to.high + i + width);
  }

  HWY_INLINE wide_lanes times(const wide_lanes& a) const {
    return {hn::Mul(a.lower, lower), hn::Mul(a.upper, upper)};
  }

  HWY_INLINE wide_lanes times_plus(const wide_lanes& a, const wide_lanes& b) const {
    return {step(a.lower, lower, b.lower), step(a.upper, upper, b.upper)};
  }

  HWY_INLINE wide_lanes normalised() const { return *this; }
  HWY_INLINE wide_lanes scaled() const { return times({scale(), scale()}); }

  /// times_plus(a, b.scaled()) for a `b` of floats. Scaling those is exact, so it may be fused.
  HWY_INLINE wide_lanes next_offset(const wide_lanes& a, const wide_lanes& b) const {
    const wide_lanes part = times(a);
    return {hn::MulAdd(b.lower, scale(), part.lower), hn::MulAdd(b.upper, scale(), part.upper)};
  }

  static HWY_INLINE auto scale() { return hn::Set(doubles(), rule::offset_scale<float>); }

  static HWY_INLINE wide_lanes quotient(V x, V divisor) {
    const auto one = hn::Set(doubles(), 1);
    const wide_lanes by = of(divisor);
    return of(x).times({hn::Div(one, by.lower), hn::Div(one, by.upper)});
  }
};

/// order::recurrence::run_totals in each lane.
///
/// Targets disagree on Max of a NaN, but every output from a NaN input on is NaN anyway.
template <class D, class T = hn::TFromD<D>>
struct vector_totals {
  using V = hn::Vec<D>;
  using wide = wide_lanes<D>;

  wide offset, response;
  V growth, peak, reach, scale;

  // NOLINTNEXTLINE(modernize-use-equals-default): as above
  HWY_INLINE vector_totals() {}

  /// Not a constructor, whose loop over an array would keep that out of registers.
  HWY_INLINE void reset() {
    offset = wide::of(hn::Zero(D()));
    response = wide::of(hn::Set(D(), rule::largest_state<T>));
    growth = peak = scale = hn::Set(D(), 1);
    reach = hn::Zero(D());
  }

  /// What a recurrence changes.
  template <class Table>
  HWY_INLINE void load(const Table& from, std::size_t i) {
    offset = wide::load(from.offset, i);
    response = wide::load(from.response, i);
    growth = hn::LoadU(D(), from.growth + i);
    peak = hn::LoadU(D(), from.peak + i);
  }

  template <class Table>
  HWY_INLINE void store(Table& to, std::size_t i) const {
    offset.store(to.offset, i);
    response.store(to.response, i);
    hn::StoreU(growth, D(), to.growth + i);
    hn::StoreU(peak, D(), to.peak + i);
  }

  /// The part of a step that only the maps need, on operands of `wide`.
  template <class Operand>
  HWY_INLINE void advance(Operand a, Operand b) {
    offset = offset.next_offset(a, b);
    response = response.times(a);
  }

  HWY_INLINE void push(V a, V b) {
    advance(wide::operand(a), wide::operand(b));
    grow(hn::Abs(a));
  }

  HWY_INLINE void push(V diagonal, V off, V right) {
    const D d;
    const wide a = wide::quotient(hn::Neg(off), diagonal);
    offset = offset.times_plus(a, wide::quotient(right, diagonal).scaled());
    response = response.times(a);
    const V reciprocal = hn::Div(hn::Set(d, 1), diagonal);
    V size = hn::Abs(hn::Mul(off, reciprocal));
    if constexpr (std::same_as<T, double>) {
      const auto tiny = hn::Lt(size, hn::Set(d, rule::least_normal<T>));
      size = hn::IfThenElse(hn::AndNot(hn::Eq(off, hn::Zero(d)), tiny),
                            hn::Set(d, rule::largest_state<T>), size);
    }
    grow(size);
    reach = hn::Max(hn::Abs(hn::Mul(right, reciprocal)), reach);
    scale = hn::Max(hn::Abs(off), scale);
  }

  HWY_INLINE void grow(V size) {
    growth = hn::Max(hn::Mul(size, growth), hn::Set(D(), 1));
    peak = pinned(hn::Max(growth, peak));
  }
};

}  // namespace upsweep::detail::recurrence::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
