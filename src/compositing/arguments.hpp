// Checks a frame's arguments, on one rank and between ranks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>

#include <upsweep/compositing/compositor.hpp>

#include "compositing/partition.hpp"

namespace upsweep::compositing {

[[noreturn]] inline void refuse_argument(const std::string& why) {
  throw std::invalid_argument("upsweep: " + why);
}

[[noreturn]] inline void refuse_disagreement(int rank, const std::string& subject) {
  refuse_argument("ranks 0 and " + std::to_string(rank) + " disagree on " + subject);
}

inline std::size_t color_bytes_of(pixel_format format) {
  return format == pixel_format::no_color ? 0
         : format == pixel_format::rgba8  ? sizeof(rgba8)
         : format == pixel_format::rgb32f ? sizeof(rgb32f)
                                          : sizeof(rgba32f);
}

/// How many pixels the inputs hold.
inline std::size_t input_size(const frame& request) {
  const std::size_t bytes = color_bytes_of(request.format);
  return bytes == 0 ? request.depths.size() : request.pixels.size() / bytes;
}

/// Throws std::invalid_argument if `request` is wrong whatever the other ranks pass.
void check_locally(const frame& request, const partition& whole, int rank, int ranks);

/// What a rank tells the others before each frame.
struct declaration {
  std::uint64_t tiles_hash = 0;
  std::int32_t position = 0, root = 0;
  float far_depth = 0;
  std::uint8_t what = 0, format = 0;
  bool wants_depths = false, image_is_shared = false, failed = false;
};

/// Of a request that passed check_locally().
declaration declare(const frame& request, int rank);

/// Fills in the rank at each position. Throws std::invalid_argument if the ranks disagree.
void order_by_position(std::span<const declaration> all, std::span<int> rank_at);

}  // namespace upsweep::compositing
