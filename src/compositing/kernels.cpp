#include "simd/targets.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include <upsweep/detail/simd/prefetch.hpp>
#include <upsweep/operators/catalogue.hpp>

#include "compositing/kernels.hpp"

#include "simd/each_target.hpp"

#include "simd/combine-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::compositing::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

using floats = hn::ScalableTag<float>;
using words = hn::ScalableTag<std::uint32_t>;
using octets = hn::ScalableTag<std::uint8_t>;
inline constexpr std::size_t word_lanes = hn::MaxLanes(words());

// ---- Finding what is drawn. A test looks at 32-bit words, `words_in_pixel` to a pixel.

template <class Pixel>
struct is_colored {
  static constexpr std::size_t words_in_pixel = sizeof(Pixel) / 4;
  static constexpr std::uint32_t value_bits = words_in_pixel == 1 ? ~0U : ~0U >> 1;  // -0.0 is 0

  static const std::byte* plane(const_planes pixels) { return pixels.color; }
  static HWY_INLINE bool one(const std::byte* at, float) {
    return (read_bytes<std::uint32_t>(at) & value_bits) != 0;
  }
  static HWY_INLINE auto many(const std::byte* at, float) {
    const auto bits = hn::And(load_bytes(words(), at), hn::Set(words(), value_bits));
    return hn::Not(hn::Eq(bits, hn::Zero(words())));
  }
  /// Not zero if any word might pass.
  static HWY_INLINE auto hint(const std::byte* at, float) { return load_bytes(words(), at); }
};

struct is_near {
  static constexpr std::size_t words_in_pixel = 1;

  static const std::byte* plane(const_planes pixels) {
    return reinterpret_cast<const std::byte*>(pixels.depth);
  }
  static HWY_INLINE bool one(const std::byte* at, float far) { return read_bytes<float>(at) < far; }
  static HWY_INLINE auto many(const std::byte* at, float far) {
    return hn::RebindMask(words(), hn::Lt(load_bytes(floats(), at), hn::Set(floats(), far)));
  }
  static HWY_INLINE auto hint(const std::byte* at, float far) {
    return hn::VecFromMask(words(), many(at, far));
  }
};

/// A quick way across empty space: true only if none of 64 words passes.
template <class Test>
HWY_INLINE bool plainly_empty(const std::byte* at, float far) {
  auto any = hn::Zero(words());
#pragma GCC unroll 8
  for (std::size_t i = 0; i < 64; i += word_lanes) {
    if (4 * i % simd::cache_line == 0) simd::prefetch_ahead(at + 4 * i);
    any = hn::Or(any, Test::hint(at + 4 * i, far));
  }
  return hn::AllTrue(words(), hn::Eq(any, hn::Zero(words())));
}

/// Bit i says whether word i passes, of up to 64.
template <class Test>
HWY_INLINE std::uint64_t test_words(const std::byte* at, std::size_t count, float far) {
  std::uint64_t passed = 0;
  if (count < 64) {
    for (std::size_t i = 0; i < count; ++i)
      passed |= std::uint64_t{Test::one(at + 4 * i, far)} << i;
    return passed;
  }
#pragma GCC unroll 8
  for (std::size_t i = 0; i < 64; i += word_lanes) {
    if (4 * i % simd::cache_line == 0) simd::prefetch_ahead(at + 4 * i);
    std::uint8_t bits[8] = {};
    hn::StoreMaskBits(words(), Test::many(at + 4 * i, far), bits);
    passed |= std::uint64_t{bits[0] | unsigned{bits[1]} << 8} << i;
  }
  return passed;
}

template <class Test>
std::size_t find_runs(const_planes pixels, std::size_t n, float far, std::uint16_t* edges) {
  constexpr std::size_t step = Test::words_in_pixel;
  const std::byte* plane = Test::plane(pixels);
  std::size_t found = 0;
  for (std::size_t word = 0; word < n * step; word += 64) {
    const std::size_t left = n * step - word;
    if (found % 2 == 0 && left >= 64 && plainly_empty<Test>(plane + 4 * word, far)) continue;
    std::uint64_t drawn = test_words<Test>(plane + 4 * word, left, far);
    if constexpr (step == 4) {  // keep a pixel's answer in the lowest of its bits
      drawn |= drawn >> 2;
      drawn = (drawn | drawn >> 1) & 0x1111111111111111;
    }
    const std::uint64_t before = drawn << step | found % 2;
    for (std::uint64_t changes = drawn ^ before; changes != 0; changes &= changes - 1) {
      edges[found++] = static_cast<std::uint16_t>((word + std::countr_zero(changes)) / step);
    }
  }
  if (found % 2 != 0) edges[found++] = static_cast<std::uint16_t>(n);
  return found;
}

// ---- Combining.

/// Op on each T of the colours: a whole pixel, or one channel.
template <class Op, class Pixel, class T = Pixel>
void combine_colors(planes to, const_planes front, const_planes back, std::size_t n) {
  combine_arrays<Op, T>(to.color, front.color, back.color, n * sizeof(Pixel) / sizeof(T));
}

template <class Pixel>
void keep_nearest(planes to, const_planes front, const_planes back, std::size_t n) {
  std::size_t i = 0;
#if HWY_TARGET != HWY_SCALAR
  const floats d;
  // The pixel that each lane of a vector of colours belongs to.
  const auto owners = hn::ShiftRight<2>(hn::Iota(words(), 0));
  for (; i + word_lanes <= n; i += word_lanes) {
    const auto a = hn::LoadU(d, front.depth + i), b = hn::LoadU(d, back.depth + i);
    const auto nearer = hn::Lt(b, a);
    if (to.depth != nullptr) hn::StoreU(hn::IfThenElse(nearer, b, a), d, to.depth + i);
#pragma GCC unroll 4
    for (std::size_t part = 0; part < sizeof(Pixel) / 4; ++part) {
      auto choice = nearer;
      if constexpr (sizeof(Pixel) != 4) {
        const auto first = hn::Set(words(), static_cast<std::uint32_t>(part * word_lanes / 4));
        const auto spread = hn::IndicesFromVec(d, hn::Add(owners, first));
        choice = hn::MaskFromVec(hn::TableLookupLanes(hn::VecFromMask(d, nearer), spread));
      }
      const std::size_t at = i * sizeof(Pixel) + part * 4 * word_lanes;
      store_bytes(
          hn::IfThenElse(choice, load_bytes(d, back.color + at), load_bytes(d, front.color + at)),
          to.color + at);
    }
  }
#endif
  for (; i < n; ++i) {
    const const_planes& winner = back.depth[i] < front.depth[i] ? back : front;
    std::memmove(to.color + i * sizeof(Pixel), winner.color + i * sizeof(Pixel), sizeof(Pixel));
    if (to.depth != nullptr) to.depth[i] = winner.depth[i];
  }
}

template <class Pixel>
pixel_rules rules_on(operation what) {
  static constexpr pixel_rules by_operation[] = {
      {sizeof(Pixel), find_runs<is_colored<Pixel>>, combine_colors<over, Pixel>},
      {sizeof(Pixel), find_runs<is_near>, keep_nearest<Pixel>},
      {sizeof(Pixel), find_runs<is_colored<Pixel>>,
       combine_colors<maximum, Pixel, decltype(Pixel::a)>},
  };
  return by_operation[static_cast<int>(what)];
}

}  // namespace upsweep::compositing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::compositing {

pixel_rules rules_for(operation what, pixel_format format) {
  return (format == pixel_format::rgba8 ? UPSWEEP_DISPATCH(rules_on<rgba8>)
                                        : UPSWEEP_DISPATCH(rules_on<rgba32f>))(what);
}

}  // namespace upsweep::compositing
#endif
