// The range in which factors can be multiplied with no exponent kept apart. Scaling by a power of
// two changes no rounding, so such a product has the bits of order::product.
// Included once for each instruction set, after <hwy/highway.h>.

#include <cstddef>
#include <cstdint>
#include <limits>

HWY_BEFORE_NAMESPACE();
namespace upsweep::simd::HWY_NAMESPACE {

/// Whether all the doubles are at least 2^-32 and below 2^32 in magnitude, in two steps a vector.
template <class V, std::size_t Count, class D = hn::DFromV<V>>
HWY_INLINE bool near_one(const V (&values)[Count]) {
  const hn::RebindToUnsigned<D> du;
  // Less this, their exponent fields are below 64.
  const auto least = hn::BitCast(du, hn::Set(D(), 0x1p-32));
  auto any = hn::Zero(du);
#pragma GCC unroll 16
  for (const V& v : values) any = hn::Or(any, hn::Sub(hn::BitCast(du, v), least));
  const auto high = hn::And(any, hn::Set(du, std::uint64_t{0x7c0} << 52));
  return hn::AllTrue(du, hn::Eq(high, hn::Zero(du)));
}

/// Whether each double is zero, infinite, NaN or within a factor 2^56 of one. A product of 16 of
/// them is then one of the first three, or within 2^896.
template <class V, std::size_t Count, class D = hn::DFromV<V>>
HWY_INLINE bool moderate(const V (&values)[Count]) {
  if (HWY_LIKELY(near_one(values))) return true;
  const D d;
  const V infinity = hn::Set(d, std::numeric_limits<double>::infinity());
  auto extreme = hn::FirstN(d, 0);
#pragma GCC unroll 16
  for (const V& v : values) {
    const V size = hn::Abs(v);
    const auto tiny = hn::And(hn::Gt(size, hn::Zero(d)), hn::Lt(size, hn::Set(d, 0x1p-56)));
    const auto huge = hn::And(hn::Lt(size, infinity), hn::Gt(size, hn::Set(d, 0x1p56)));
    extreme = hn::Or(extreme, hn::Or(tiny, huge));
  }
  return hn::AllFalse(d, extreme);
}

}  // namespace upsweep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
