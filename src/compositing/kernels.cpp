#include "simd/targets.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <type_traits>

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

// ---- Finding what is drawn. A test looks at one pixel, or at as many as a vector has words.

/// Whether any channel is not zero, or else whether alpha is not.
template <class Pixel, bool AlphaAlone>
struct is_colored {
  static constexpr std::size_t bytes = sizeof(Pixel);
  static constexpr std::uint32_t value_bits = bytes > 4    ? ~0U >> 1  // -0.0 is 0
                                              : AlphaAlone ? std::bit_cast<std::uint32_t>(rgba8{
                                                                 0, 0, 0, 255})
                                                           : ~0U;

  static const std::byte* plane(const_planes pixels) { return pixels.color; }
  static HWY_INLINE bool one(const std::byte* at, float) {
    std::uint32_t any = 0;
    for (std::size_t i = AlphaAlone ? bytes - 4 : 0; i < bytes; i += 4) {
      any |= read_bytes<std::uint32_t>(at + i);
    }
    return (any & value_bits) != 0;
  }
#if HWY_TARGET != HWY_SCALAR
  /// Each lane stands for `Words` neighbours: the last of them, or all joined.
  template <std::size_t Words>
  static HWY_INLINE hn::Vec<words> folded(const std::byte* at) {
    if constexpr (Words == 1) {
      return load_bytes(words(), at);
    } else {
      const auto low = folded<Words / 2>(at), high = folded<Words / 2>(at + 2 * Words * word_lanes);
      const auto odd = hn::ConcatOdd(words(), high, low);
      return AlphaAlone ? odd : hn::Or(odd, hn::ConcatEven(words(), high, low));
    }
  }
  static HWY_INLINE auto many(const std::byte* at, float) {
    const auto bits = hn::And(folded<bytes / 4>(at), hn::Set(words(), value_bits));
    return hn::Not(hn::Eq(bits, hn::Zero(words())));
  }
#endif
};

struct is_near {
  static constexpr std::size_t bytes = sizeof(float);

  static const std::byte* plane(const_planes pixels) {
    return reinterpret_cast<const std::byte*>(pixels.depth);
  }
  static HWY_INLINE bool one(const std::byte* at, float far) { return read_bytes<float>(at) < far; }
  static HWY_INLINE auto many(const std::byte* at, float far) {
    return hn::RebindMask(words(), hn::Lt(load_bytes(floats(), at), hn::Set(floats(), far)));
  }
};

template <class Test>
std::uint64_t test_few(const std::byte* at, std::size_t n, float far) {
  std::uint64_t passed = 0;
  for (std::size_t i = 0; i < n; ++i)
    passed |= std::uint64_t{Test::one(at + Test::bytes * i, far)} << i;
  return passed;
}

/// Bit i says whether pixel i passes, of 64.
template <class Test>
HWY_INLINE std::uint64_t test_word(const std::byte* at, float far) {
#if HWY_TARGET == HWY_SCALAR
  return test_few<Test>(at, 64, far);
#else
  std::uint64_t passed = 0;
#pragma GCC unroll 4
  for (std::size_t line = 0; line < 64; line += 16) {  // of a plane of words
#pragma GCC unroll 4
    for (std::size_t k = 0; k < 16 * Test::bytes; k += simd::cache_line) {
      simd::prefetch_ahead(at + Test::bytes * line + k);
    }
#pragma GCC unroll 4
    for (std::size_t i = line; i < line + 16; i += word_lanes) {
      std::uint8_t bits[8] = {};
      hn::StoreMaskBits(words(), Test::many(at + Test::bytes * i, far), bits);
      // Only x86 has 16 lanes, and it is little-endian.
      using mask = std::conditional_t<word_lanes == 16, std::uint16_t, std::uint8_t>;
      passed |= std::uint64_t{read_bytes<mask>(reinterpret_cast<std::byte*>(bits))} << i;
    }
  }
  return passed;
#endif
}

template <class Test>
void find_drawn(const_planes pixels, std::size_t n, float far, std::uint64_t* drawn) {
  const std::byte* plane = Test::plane(pixels);
  if (n < 64) {
    *drawn = test_few<Test>(plane, n, far);
    return;
  }
  for (std::size_t i = 0; i < n; i += 64) {
    const std::size_t from = std::min(i, n - 64);  // the last test overlaps the one before
    *drawn++ = test_word<Test>(plane + Test::bytes * from, far) >> (i - from);
  }
}

// ---- Bitmaps. These are here for the instructions that count bits.

inline std::size_t count_bits(const std::uint64_t* bits, std::size_t n) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < n; ++i) count += std::popcount(bits[i]);
  return count;
}

inline std::size_t count_edges(const std::uint64_t* a, const std::uint64_t* b, std::size_t n) {
  std::size_t count = 0;
  std::uint64_t last_a = 0, last_b = 0;
  for (std::size_t i = 0; i < n; ++i) {
    count += std::popcount((a[i] ^ (a[i] << 1 | last_a)) | (b[i] ^ (b[i] << 1 | last_b)));
    last_a = a[i] >> 63;
    last_b = b[i] >> 63;
  }
  return count;
}

/// The set bits of each byte.
alignas(16) inline constexpr auto bits_of_byte = [] {
  std::array<std::array<std::uint16_t, 8>, 256> table{};
  for (unsigned byte = 0; byte < 256; ++byte) {
    for (unsigned rest = byte, k = 0; rest != 0; rest &= rest - 1) {
      table[byte][k++] = static_cast<std::uint16_t>(std::countr_zero(rest));
    }
  }
  return table;
}();

/// A loop over a word's bits would mispredict its end. So this writes `Few` places whatever the
/// word holds, and the next word's overwrite the excess.
template <int Few>
std::uint16_t* list_by_bits(const std::uint64_t* bits, std::size_t n, std::uint16_t* places) {
  for (std::size_t i = 0; i < n; ++i) {
    std::uint64_t rest = bits[i];
    std::uint16_t* next = places;
    places += std::popcount(rest);
    const auto lowest = [&] { return static_cast<std::uint16_t>(64 * i + std::countr_zero(rest)); };
#pragma GCC unroll 4
    for (int k = 0; k < Few; ++k, rest &= rest - 1) *next++ = lowest();
    for (; rest != 0; rest &= rest - 1) *next++ = lowest();
  }
  return places;
}

inline std::uint16_t* list_by_bytes(const std::uint64_t* bits, std::size_t n,
                                    std::uint16_t* places) {
  const hn::CappedTag<std::uint16_t, 8> d;
  auto origin = hn::Zero(d);
  for (std::size_t i = 0; i < n; ++i) {
    const std::uint64_t word = bits[i];
#pragma GCC unroll 8
    for (int shift = 0; shift < 64; shift += 8) {
      const unsigned byte = word >> shift & 255;
      for (std::size_t k = 0; k < 8; k += hn::Lanes(d)) {
        hn::StoreU(hn::Add(origin, hn::LoadU(d, &bits_of_byte[byte][k])), d, places + k);
      }
      places += std::popcount(byte);
      origin = hn::Add(origin, hn::Set(d, 8));
    }
  }
  return places;
}

inline std::size_t list_bits(const std::uint64_t* bits, std::size_t n, float expected,
                             std::uint16_t* places) {
  // Each takes over where about one word in ten would outrun the one before.
  const auto list = expected < 0.1F   ? list_by_bits<0>
                    : expected < 1    ? list_by_bits<2>
                    : expected < 2.5F ? list_by_bits<4>
                                      : list_by_bytes;
  return list(bits, n, places) - places;
}

// ---- Combining.

/// Op on each T of the colours: a whole pixel, or one channel.
template <class Op, class Pixel, class T = Pixel>
void combine_colors(planes to, const_planes front, const_planes back, std::size_t n) {
  combine_arrays<Op, T>(to.color, front.color, back.color, n * sizeof(Pixel) / sizeof(T));
}

/// A colour is `Words` words.
template <std::size_t Words>
void keep_nearest(planes to, const_planes front, const_planes back, std::size_t n) {
  constexpr std::size_t bytes = 4 * Words;
  std::size_t i = 0;
#if HWY_TARGET != HWY_SCALAR
  // The pixel that each word of a vector's worth of pixels belongs to.
  static constexpr auto owners = [] {
    std::array<std::uint32_t, Words * word_lanes> table{};
    for (std::uint32_t k = 0; k != table.size(); ++k)
      table[k] = k / std::max<std::size_t>(Words, 1);
    return table;
  }();
  const floats d;
  for (; i + word_lanes <= n; i += word_lanes) {
    const auto a = hn::LoadU(d, front.depth + i), b = hn::LoadU(d, back.depth + i);
    const auto nearer = hn::Lt(b, a);
    if (to.depth != nullptr) hn::StoreU(hn::IfThenElse(nearer, b, a), d, to.depth + i);
#pragma GCC unroll 4
    for (std::size_t word = 0; word != owners.size(); word += word_lanes) {
      auto choice = nearer;
      if constexpr (Words > 1) {
        const auto spread = hn::IndicesFromVec(d, hn::LoadU(words(), &owners[word]));
        choice = hn::MaskFromVec(hn::TableLookupLanes(hn::VecFromMask(d, nearer), spread));
      }
      const std::size_t at = i * bytes + 4 * word;
      store_bytes(
          hn::IfThenElse(choice, load_bytes(d, back.color + at), load_bytes(d, front.color + at)),
          to.color + at);
    }
  }
#endif
  for (; i < n; ++i) {
    const const_planes& winner = back.depth[i] < front.depth[i] ? back : front;
    if constexpr (Words != 0) std::memmove(to.color + i * bytes, winner.color + i * bytes, bytes);
    if (to.depth != nullptr) to.depth[i] = winner.depth[i];
  }
}

template <class Pixel>
pixel_rules blending_rules(operation what, bool drops_clear) {
  return {sizeof(Pixel),
          drops_clear ? find_drawn<is_colored<Pixel, true>> : find_drawn<is_colored<Pixel, false>>,
          what == operation::over ? combine_colors<over, Pixel>
                                  : combine_colors<maximum, Pixel, decltype(Pixel::a)>};
}

inline pixel_rules rules_on(operation what, pixel_format format, bool drops_clear) {
  static constexpr pixel_rules z_buffers[] = {
      {sizeof(rgba8), find_drawn<is_near>, keep_nearest<1>},
      {sizeof(rgba32f), find_drawn<is_near>, keep_nearest<4>},
      {sizeof(rgb32f), find_drawn<is_near>, keep_nearest<3>},
      {0, find_drawn<is_near>, keep_nearest<0>},
  };
  pixel_rules rules = what == operation::nearest      ? z_buffers[static_cast<int>(format)]
                      : format == pixel_format::rgba8 ? blending_rules<rgba8>(what, drops_clear)
                                                      : blending_rules<rgba32f>(what, drops_clear);
  rules.bitmaps = {count_bits, count_edges, list_bits};
  return rules;
}

}  // namespace upsweep::compositing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace upsweep::compositing {

pixel_rules rules_for(operation what, pixel_format format, bool drops_clear) {
  return UPSWEEP_DISPATCH(rules_on)(what, format, drops_clear);
}

}  // namespace upsweep::compositing
#endif
