// Pictures and their parts. Pictures are stored row by row, with no padding.
#pragma once

#include <cstddef>
#include <span>

#include <upsweep/elements/rgba.hpp>

namespace upsweep {

/// Colour with no alpha, which only a z-buffer can composite.
struct rgb32f {
  float r, g, b;

  friend constexpr bool operator==(const rgb32f&, const rgb32f&) = default;
};

/// The pixel type of a z-buffer that has depths alone.
struct no_color {};

/// Columns [x, x + width) of rows [y, y + height).
struct rectangle {
  std::size_t x = 0, y = 0, width = 0, height = 0;
};

/// The part of the picture that one display of a wall shows, and the rank that drives it.
struct display_tile {
  rectangle area{};
  int rank = 0;
};

/// Columns [x, x + width) of row y.
struct strip {
  std::size_t x = 0, y = 0, width = 0;
};

/// out[i] = front[i] + (1 - front[i].a) * back[i], in this process alone. 8-bit channels round to
/// nearest and stop at 255. `out` may be either input. Throws std::invalid_argument if the sizes
/// differ or `out` partly overlaps an input.
void blend_over(std::span<const rgba8> front, std::span<const rgba8> back, std::span<rgba8> out);
void blend_over(std::span<const rgba32f> front, std::span<const rgba32f> back,
                std::span<rgba32f> out);

}  // namespace upsweep
