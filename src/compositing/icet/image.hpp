// What an IceTImage points to.
#pragma once

#include <IceT.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include <upsweep/compositing/compositor.hpp>

#include "compositing/icet/geometry.hpp"

namespace upsweep::icet {

compositing::pixel_format format_for(IceTEnum color_format);

/// Rounds down, as IceT does, and clamps.
std::uint8_t to_byte(float channel);

class image {
 public:
  /// Stops the program if the handle is another library's.
  static const image& of(IceTImage handle, const char* call);

  /// Gives it a size and formats but no pixels yet. Returns the bytes that those need.
  std::size_t reshape(viewport size, IceTEnum colors_as, bool with_depths);
  /// `memory` is aligned to a cache line.
  void place(std::byte* memory);

  IceTImage handle() { return {this}; }

 private:
  // First, where an image of the real IceT has a number of its own.
  static constexpr std::uint32_t our_mark = 0x75707377;
  std::uint32_t mark_ = our_mark;
  std::size_t color_bytes_ = 0, depth_count_ = 0;

 public:
  IceTSizeType width = 0, height = 0;
  IceTEnum color_format = ICET_IMAGE_COLOR_NONE;
  std::span<std::byte> colors;
  std::span<float> depths;
};

}  // namespace upsweep::icet
