// Writes finished cells into the caller's image.
#pragma once

#include <array>
#include <cstddef>

#include <upsweep/compositing/compositor.hpp>

#include "compositing/partition.hpp"
#include "compositing/sparse.hpp"

namespace upsweep::compositing {

class canvas {
 public:
  /// `request` has been checked, and its result is wanted on this rank.
  void start(const frame& request, const partition& cells, const pixel_rules& rules);

  /// Writes `front` combined with `back`, and the background. A share's cells must come in order.
  /// Returns how many pixels it blended.
  std::size_t write(std::size_t cell, const sparse_cell& front, const sparse_cell& back);

 private:
  // Pixels are finished this many at a time, so that they stay in the level 1 cache.
  static constexpr std::size_t batch = 256;

  struct batch_of_pixels {
    alignas(64) std::array<std::byte, batch * sizeof(rgba32f)> color;
    alignas(64) std::array<float, batch> depth;
  };

  void write_interval(planes to, interval part);
  void put(planes to, const_planes from, std::size_t n) const;

  const partition* cells_ = nullptr;
  pixel_rules rules_;
  planes image_;
  std::span<const std::byte> input_ahead_;  // byte i is prefetched as the image's is written
  bool is_share_ = false, streams_ = false;
  std::size_t written_ = 0;
  pixel_combiner over_background_ = nullptr;  // null if drawn pixels stay as they are
  batch_of_pixels background_, finished_;
};

}  // namespace upsweep::compositing
