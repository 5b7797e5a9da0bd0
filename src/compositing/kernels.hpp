// The loops over pixels. Every instruction set gives the same bits.
#pragma once

#include <cstddef>
#include <cstdint>

#include <upsweep/compositing/compositor.hpp>

namespace upsweep::compositing {

/// Pixels side by side. `depth` is null outside a z-buffer, and where depths are not wanted.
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

/// Writes where each run of pixels that are not empty starts and ends, and returns how many numbers
/// that is: at most n + 1.
using run_finder = std::size_t (*)(const_planes pixels, std::size_t n, float far_depth,
                                   std::uint16_t* edges);

/// `to` may be either operand.
using pixel_combiner = void (*)(planes to, const_planes front, const_planes back, std::size_t n);

/// How one frame's pixels are stored and combined.
struct pixel_rules {
  std::size_t color_bytes = 0;
  run_finder find_runs = nullptr;
  pixel_combiner combine = nullptr;
  /// A packed cell has depths if it has fewer layers than this.
  std::uint32_t depth_layers = 0;
};

/// For the active instruction set, and cells without depths.
pixel_rules rules_for(operation what, pixel_format format);

}  // namespace upsweep::compositing
