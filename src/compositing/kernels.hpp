// The loops over pixels. Every instruction set gives the same bits.
#pragma once

#include <cstddef>
#include <cstdint>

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

/// For one pixel format.
struct pixel_kernels {
  std::size_t color_bytes;
  run_finder find_colored, find_near;
  pixel_combiner over, nearest, maximum;
};

/// For the active instruction set.
const pixel_kernels& kernels_for(std::size_t color_bytes);

}  // namespace upsweep::compositing
