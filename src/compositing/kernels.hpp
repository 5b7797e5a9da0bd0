// The loops over pixels. Every instruction set gives the same bits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <upsweep/compositing/compositor.hpp>

namespace upsweep::compositing {

/// Pixels side by side. `depth` is null outside a z-buffer, and where depths are not wanted.
/// `color` may be null if a colour has no bytes.
struct planes {
  std::byte* color = nullptr;
  float* depth = nullptr;
};

struct const_planes {
  const std::byte* color = nullptr;
  const float* depth = nullptr;
};

/// Either kind of planes, moved on by n pixels.
template <class Pixels>
Pixels advanced(Pixels pixels, std::size_t n, std::size_t color_bytes) {
  return {pixels.color + n * color_bytes, pixels.depth == nullptr ? nullptr : pixels.depth + n};
}

/// Copies the planes that `to` has.
inline void copy_pixels(planes to, const_planes from, std::size_t n, std::size_t color_bytes) {
  if (color_bytes != 0) std::memcpy(to.color, from.color, n * color_bytes);
  if (to.depth != nullptr) std::memcpy(to.depth, from.depth, n * sizeof(float));
}

/// Sets bit i of `drawn` unless pixel i is empty. It writes whole words, with zeros past bit n.
using drawn_finder = void (*)(const_planes pixels, std::size_t n, float far_depth,
                              std::uint64_t* drawn);

/// Loops over bitmaps of `words` words.
struct bitmap_kernels {
  /// list() may write this many numbers past those that it returns.
  static constexpr std::size_t list_excess = 8;

  std::size_t (*count)(const std::uint64_t* bits, std::size_t words) = nullptr;
  /// How many bits differ from the one before, in either bitmap.
  std::size_t (*count_edges)(const std::uint64_t* a, const std::uint64_t* b,
                             std::size_t words) = nullptr;
  /// Writes the index of each set bit, and returns how many there are. `expected` is about how many
  /// a word has, and affects only the speed.
  std::size_t (*list)(const std::uint64_t* bits, std::size_t words, float expected,
                      std::uint16_t* places) = nullptr;
};

/// `to` may be either operand.
using pixel_combiner = void (*)(planes to, const_planes front, const_planes back, std::size_t n);

/// How one frame's pixels are stored and combined.
struct pixel_rules {
  std::size_t color_bytes = 0;
  drawn_finder find_drawn = nullptr;
  pixel_combiner combine = nullptr;
  bitmap_kernels bitmaps{};
  /// A packed cell has depths if it has fewer layers than this.
  std::uint32_t depth_layers = 0;
};

/// For the active instruction set, and cells without depths.
pixel_rules rules_for(operation what, pixel_format format, bool drops_clear = false);

}  // namespace upsweep::compositing
