#include "compositing/scatter.hpp"

#include <algorithm>
#include <cstring>
#include <functional>

namespace upsweep::compositing {
namespace {

// An interval of an overlay costs about as much as moving this many pixels by lists, or as listing
// this many words of a bitmap.
constexpr std::size_t pixels_per_interval = 24, words_per_interval = 4;

/// Element i is at places[i] on a side that scatters or gathers, and otherwise at i. Gathering adds
/// `shift`, which may have wrapped.
template <std::size_t Bytes, bool Scatters, bool Gathers>
void move_elements(void* to, const void* from, const std::uint16_t* places, std::size_t n,
                   std::size_t shift) {
#pragma GCC unroll 4
  for (std::size_t i = 0; i < n; ++i) {
    const std::size_t place = places[i];
    std::memcpy(static_cast<std::byte*>(to) + Bytes * (Scatters ? place : i),
                static_cast<const std::byte*>(from) + Bytes * (Gathers ? place + shift : i), Bytes);
  }
}

planes planes_of(pixel_batch& batch) { return {batch.color.data(), batch.depth.data()}; }

}  // namespace

void scatterer::start(const pixel_rules& rules) {
  rules_ = rules;
  batch_ = pixel_batch::most /
           (rules.color_bytes <= sizeof(rgba8) ? 1 : sizeof(rgba32f) / sizeof(rgba8));
}

bool scatterer::suits(const sparse_strip& front, const sparse_strip& back) const {
  const std::size_t drawn = front.count + back.count, words = front.words;
  return drawn != 0 && rules_.bitmaps.count_edges(front.drawn, back.drawn, words) >
                           drawn / pixels_per_interval + words / words_per_interval + 2;
}

template <class Join>
void scatterer::list(place_list& places, const sparse_strip& a, const sparse_strip& b,
                     std::size_t first, std::size_t n, Join join, float expected) const {
  std::array<std::uint64_t, pixel_batch::most / 64> bits;
  const std::size_t skipped = first / 64, words = (n + 63) / 64;
  for (std::size_t i = 0; i < words; ++i)
    bits[i] = join(a.drawn[skipped + i], b.drawn[skipped + i]);
  places.size = rules_.bitmaps.list(bits.data(), words, expected, places.at.data());
}

/// Moves the planes that both sides have.
template <bool Scatters, bool Gathers>
void scatterer::move(planes to, const_planes from, const place_list& places,
                     std::size_t shift) const {
  const auto plane = [&]<std::size_t Bytes>(void* out, const void* in) {
    move_elements<Bytes, Scatters, Gathers>(out, in, places.at.data(), places.size, shift);
  };
  switch (rules_.color_bytes) {
    case sizeof(rgba8):
      plane.template operator()<sizeof(rgba8)>(to.color, from.color);
      break;
    case sizeof(rgb32f):
      plane.template operator()<sizeof(rgb32f)>(to.color, from.color);
      break;
    case sizeof(rgba32f):
      plane.template operator()<sizeof(rgba32f)>(to.color, from.color);
      break;
    default:
      break;
  }
  if (to.depth != nullptr && from.depth != nullptr) {
    plane.template operator()<sizeof(float)>(to.depth, from.depth);
  }
}

void scatterer::scatter_one(planes to, sparse_strip& from, std::size_t first, std::size_t n) {
  if (from.count == 0) return;
  places_.size = rules_.bitmaps.list(from.drawn + first / 64, (n + 63) / 64, from.density(),
                                     places_.at.data());
  if (from.is_packed) {
    move<true, false>(to, from.take(first, places_.size, rules_.color_bytes), places_);
  } else {
    move<true, true>(to, from.pixels, places_, first - from.origin);
  }
}

std::size_t scatterer::scatter(planes to, sparse_strip& front, sparse_strip& back,
                               std::size_t first, std::size_t n) {
  shared_.size = 0;
  if (front.count != 0 && back.count != 0)
    list(shared_, front, back, first, n, std::bit_and(), front.density() * back.density() / 64);
  scatter_one(to, back, first, n);
  if (shared_.size == 0) {
    scatter_one(to, front, first, n);
    return 0;
  }
  // The pixels that both drew are taken out side by side, for the vector kernel.
  const bool has_depths = front.pixels.depth != nullptr;
  const const_planes written{to.color, has_depths ? to.depth : nullptr};
  const planes a = planes_of(fronts_), b = planes_of(backs_);
  move<false, true>(b, written, shared_);
  scatter_one(to, front, first, n);
  move<false, true>(a, written, shared_);
  rules_.combine(a, {a.color, a.depth}, {b.color, b.depth}, shared_.size);
  move<true, false>(to, {a.color, has_depths ? a.depth : nullptr}, shared_);
  return shared_.size;
}

void scatterer::combine_drawn(std::byte* colors, const sparse_strip& front,
                              const sparse_strip& back, std::size_t first, std::size_t n,
                              pixel_combiner combine, const_planes behind) {
  std::byte* taken = fronts_.color.data();
  list(places_, front, back, first, n, std::bit_or(), front.density() + back.density());
  move<false, true>({taken}, {colors}, places_);
  combine({taken}, {taken}, behind, places_.size);
  move<true, false>({colors}, {taken}, places_);
}

planes scatterer::gather(planes to, sparse_strip front, sparse_strip back, std::size_t& blended) {
  const sparse_strip& some = front.count != 0 ? front : back;
  const bool is_alone = front.count == 0 || back.count == 0;
  if (is_alone && some.is_packed) {
    copy_pixels(to, some.pixels, some.count, rules_.color_bytes);
    return advanced(to, some.count, rules_.color_bytes);
  }
  for (std::size_t first = 0; first < 64 * front.words; first += batch_) {
    const std::size_t n = std::min(batch_, 64 * front.words - first);
    if (!is_alone) blended += scatter(planes_of(merged_), front, back, first, n);
    list(places_, front, back, first, n, std::bit_or(), front.density() + back.density());
    if (is_alone) {
      move<false, true>(to, some.pixels, places_, first - some.origin);
    } else {
      move<false, true>(to, {merged_.color.data(), merged_.depth.data()}, places_);
    }
    to = advanced(to, places_.size, rules_.color_bytes);
  }
  return to;
}

}  // namespace upsweep::compositing
