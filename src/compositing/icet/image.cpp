#include "compositing/icet/image.hpp"

#include <algorithm>
#include <cstring>

#include "compositing/arguments.hpp"
#include "compositing/icet/errors.hpp"

namespace upsweep::icet {
namespace {

constexpr IceTEnum bytes_format = ICET_IMAGE_COLOR_RGBA_UBYTE;

std::size_t in_whole_lines(std::size_t bytes) { return (bytes + 63) / 64 * 64; }

bool is_float_format(IceTEnum format) {
  return format == ICET_IMAGE_COLOR_RGBA_FLOAT || format == ICET_IMAGE_COLOR_RGB_FLOAT;
}

template <class T>
T* colors_of(IceTImage handle, const char* call) {
  const image& from = image::of(handle, call);
  if (std::is_same_v<T, float> ? is_float_format(from.color_format)
                               : from.color_format == bytes_format) {
    return reinterpret_cast<T*>(from.colors.data());
  }
  raise(call, ICET_INVALID_OPERATION, "the image has no colours of that type");
  return nullptr;
}

float* depths_of(IceTImage handle, const char* call) {
  const image& from = image::of(handle, call);
  if (from.depths.empty()) raise(call, ICET_INVALID_OPERATION, "the image has no depths");
  return from.depths.data();
}

std::uint8_t converted(float channel, std::uint8_t /*like*/) { return to_byte(channel); }
float converted(std::uint8_t channel, float /*like*/) { return static_cast<float>(channel) / 255; }
template <class T>
T converted(T channel, T /*like*/) {
  return channel;
}

/// A missing alpha is opaque.
template <class From, class To>
void convert_colors(const image& from, To* to, IceTEnum to_format) {
  const auto channels = [](IceTEnum format) {
    return format == ICET_IMAGE_COLOR_RGB_FLOAT ? 3 : 4;
  };
  const int given = channels(from.color_format), wanted = channels(to_format);
  const auto* in = reinterpret_cast<const From*>(from.colors.data());
  for (int i = 0; i < from.width * from.height; ++i, in += given, to += wanted) {
    for (int c = 0; c < 3; ++c) to[c] = converted(in[c], To());
    if (wanted == 4) to[3] = given == 4 ? converted(in[3], To()) : converted(1.0F, To());
  }
}

template <class To>
void copy_colors(IceTImage handle, To* to, IceTEnum format, const char* call) {
  const image& from = image::of(handle, call);
  if (std::is_same_v<To, float> ? !is_float_format(format) : format != bytes_format) {
    raise(call, ICET_INVALID_ENUM, "that is no colour format of the buffer's type");
  } else if (from.colors.empty()) {
    raise(call, ICET_INVALID_OPERATION, "the image has no colours");
  } else if (from.color_format == format) {
    std::memcpy(to, from.colors.data(), from.colors.size());
  } else if (from.color_format == bytes_format) {
    convert_colors<std::uint8_t>(from, to, format);
  } else {
    convert_colors<float>(from, to, format);
  }
}

}  // namespace

compositing::pixel_format format_for(IceTEnum color_format) {
  using enum compositing::pixel_format;
  return color_format == bytes_format                  ? rgba8
         : color_format == ICET_IMAGE_COLOR_RGBA_FLOAT ? rgba32f
         : color_format == ICET_IMAGE_COLOR_RGB_FLOAT  ? rgb32f
                                                       : no_color;
}

std::uint8_t to_byte(float channel) {
  return static_cast<std::uint8_t>(channel > 0 ? std::min(255 * channel, 255.0F) : 0);
}

const image& image::of(IceTImage handle, const char* call) {
  static const image null;
  if (handle.opaque_internals == nullptr) return null;
  if (std::memcmp(handle.opaque_internals, &our_mark, sizeof our_mark) != 0) {
    stop(call, "was given an image of another IceT");
  }
  return *static_cast<const image*>(handle.opaque_internals);
}

std::size_t image::reshape(viewport size, IceTEnum colors_as, bool with_depths) {
  const auto pixels = static_cast<std::size_t>(size.width * size.height);
  width = static_cast<IceTSizeType>(size.width);
  height = static_cast<IceTSizeType>(size.height);
  color_format = colors_as;
  color_bytes_ = pixels * compositing::color_bytes_of(format_for(colors_as));
  depth_count_ = with_depths ? pixels : 0;
  colors = {};
  depths = {};
  return in_whole_lines(color_bytes_) + depth_count_ * sizeof(float);
}

void image::place(std::byte* memory) {
  colors = {memory, color_bytes_};
  if (depth_count_ != 0)
    depths = {reinterpret_cast<float*>(memory + in_whole_lines(color_bytes_)), depth_count_};
}

// Functions with C linkage are those of the header in any namespace.
extern "C" {

IceTImage icetImageNull() { return {nullptr}; }
IceTBoolean icetImageIsNull(IceTImage handle) { return handle.opaque_internals == nullptr; }

IceTEnum icetImageGetColorFormat(IceTImage handle) {
  return image::of(handle, __func__).color_format;
}
IceTEnum icetImageGetDepthFormat(IceTImage handle) {
  return image::of(handle, __func__).depths.empty() ? ICET_IMAGE_DEPTH_NONE
                                                    : ICET_IMAGE_DEPTH_FLOAT;
}
IceTSizeType icetImageGetWidth(IceTImage handle) { return image::of(handle, __func__).width; }
IceTSizeType icetImageGetHeight(IceTImage handle) { return image::of(handle, __func__).height; }
IceTSizeType icetImageGetNumPixels(IceTImage handle) {
  const image& from = image::of(handle, __func__);
  return from.width * from.height;
}

IceTUByte* icetImageGetColorub(IceTImage handle) { return colors_of<IceTUByte>(handle, __func__); }
IceTUInt* icetImageGetColorui(IceTImage handle) { return colors_of<IceTUInt>(handle, __func__); }
IceTFloat* icetImageGetColorf(IceTImage handle) { return colors_of<IceTFloat>(handle, __func__); }
IceTFloat* icetImageGetDepthf(IceTImage handle) { return depths_of(handle, __func__); }
const IceTUByte* icetImageGetColorcub(IceTImage handle) {
  return colors_of<IceTUByte>(handle, __func__);
}
const IceTUInt* icetImageGetColorcui(IceTImage handle) {
  return colors_of<IceTUInt>(handle, __func__);
}
const IceTFloat* icetImageGetColorcf(IceTImage handle) {
  return colors_of<IceTFloat>(handle, __func__);
}
const IceTFloat* icetImageGetDepthcf(IceTImage handle) { return depths_of(handle, __func__); }

void icetImageCopyColorub(IceTImage handle, IceTUByte* colors, IceTEnum format) {
  copy_colors(handle, colors, format, __func__);
}

void icetImageCopyColorf(IceTImage handle, IceTFloat* colors, IceTEnum format) {
  copy_colors(handle, colors, format, __func__);
}

void icetImageCopyDepthf(IceTImage handle, IceTFloat* depths, IceTEnum format) {
  if (format != ICET_IMAGE_DEPTH_FLOAT) {
    return raise(__func__, ICET_INVALID_ENUM, "that is no depth format of the buffer's type");
  }
  if (const float* from = depths_of(handle, __func__)) {
    std::copy_n(from, icetImageGetNumPixels(handle), depths);
  }
}

}  // extern "C"
}  // namespace upsweep::icet
