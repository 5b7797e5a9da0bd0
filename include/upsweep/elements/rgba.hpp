// Pixels with premultiplied alpha.
#pragma once

#include <cstdint>

namespace upsweep {

/// Colour that is already multiplied by alpha. Opaque is 255.
struct rgba8 {
  std::uint8_t r, g, b, a;

  friend constexpr bool operator==(const rgba8&, const rgba8&) = default;
};

/// Colour that is already multiplied by alpha. Opaque is 1, and nothing is clamped.
struct rgba32f {
  float r, g, b, a;

  friend constexpr bool operator==(const rgba32f&, const rgba32f&) = default;
};

}  // namespace upsweep
