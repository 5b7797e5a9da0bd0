// Porter and Duff's over: one layer of premultiplied colour in front of another.
#ifndef UPSWEEP_OPERATORS_OVER_HPP
#define UPSWEEP_OPERATORS_OVER_HPP

#include <cstdint>

#include <upsweep/elements/rgba.hpp>
#include <upsweep/operators/traits.hpp>

namespace upsweep {

/// front + back * (1 - front.a) in each channel. 8-bit channels round to nearest and stop at 255;
/// floats round three times, under any compiler flags. It is associative up to that rounding, and
/// does not commute.
struct over {
  template <detail::one_of<rgba8, rgba32f> Pixel>
  UPSWEEP_HOST_DEVICE constexpr Pixel operator()(const Pixel& front, const Pixel& back) const {
    return {blend(front.r, back.r, front.a), blend(front.g, back.g, front.a),
            blend(front.b, back.b, front.a), blend(front.a, back.a, front.a)};
  }

 private:
  UPSWEEP_HOST_DEVICE static constexpr std::uint8_t blend(std::uint8_t front, std::uint8_t back,
                                                          std::uint8_t alpha) {
    const unsigned sum = front + (back * (255U - alpha) + 127) / 255;
    return static_cast<std::uint8_t>(sum < 255 ? sum : 255);
  }

  UPSWEEP_HOST_DEVICE static constexpr float blend(float front, float back, float alpha) {
    if (__builtin_is_constant_evaluated()) return front + back * (1 - alpha);
    using detail::opaque;  // or -ffast-math would regroup the steps, and drop those with a zero
    return opaque(opaque(front) + detail::times(opaque(back), opaque(1 - opaque(alpha))));
  }
};

template <detail::one_of<rgba8, rgba32f> Pixel>
struct operator_traits<over, Pixel> {
  /// Transparent.
  UPSWEEP_HOST_DEVICE static constexpr Pixel identity() { return {}; }
};

}  // namespace upsweep

#endif

#ifdef UPSWEEP_VECTOR_FORMS
template <>
struct vector_form<over, rgba32f> {
  using lane = float;

  template <class V>
  static HWY_INLINE V combine(V front, V back) {
    const V clear = hn::Sub(hn::Set(hn::DFromV<V>(), 1), hn::Broadcast<3>(front));
    return hn::Add(front, hn::Mul(back, clear));
  }
};

/// The even and the odd channels are scaled apart, in 16 bits.
template <>
struct vector_form<over, rgba8> {
  using lane = std::uint32_t;

  template <class V, class D = hn::DFromV<V>>
  static HWY_INLINE V combine(V front, V back) {
    const hn::Repartition<std::uint16_t, D> halves;
    const hn::Repartition<std::uint8_t, D> octets;
    const auto clear = hn::ShiftRight<24>(hn::Not(front));
    const auto weight = hn::BitCast(halves, hn::Or(clear, hn::ShiftLeft<16>(clear)));
    const auto pairs = hn::BitCast(halves, back);
    const auto half = hn::Set(halves, 128), low = hn::Set(halves, 255);
    // With t = x + 128, the upper byte of t + t / 256 is x / 255, rounded.
    const auto even = hn::Add(hn::Mul(hn::And(pairs, low), weight), half);
    const auto odd = hn::Add(hn::Mul(hn::ShiftRight<8>(pairs), weight), half);
    const auto scaled = hn::Or(hn::ShiftRight<8>(hn::Add(even, hn::ShiftRight<8>(even))),
                               hn::AndNot(low, hn::Add(odd, hn::ShiftRight<8>(odd))));
    return hn::BitCast(D(),
                       hn::SaturatedAdd(hn::BitCast(octets, front), hn::BitCast(octets, scaled)));
  }
};
#endif
