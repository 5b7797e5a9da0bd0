// Writes finished cells into the caller's image.
#pragma once

#include <cstddef>

#include <upsweep/compositing/compositor.hpp>

#include "compositing/line_writer.hpp"
#include "compositing/partition.hpp"
#include "compositing/scatter.hpp"
#include "compositing/sparse.hpp"

namespace upsweep::compositing {

class canvas {
 public:
  explicit canvas(scatterer& scattered) : scattered_(scattered) {}

  /// `request` has been checked. Byte i of `ahead` is prefetched as the image's is written.
  void start(const frame& request, const partition& cells, const pixel_rules& rules,
             std::span<const std::byte> ahead);

  /// Writes `front` combined with `back`, and the background. A share's cells must come in order.
  /// Returns how many pixels it blended.
  std::size_t write(std::size_t cell, const sparse_cell& front, const sparse_cell& back);

 private:
  std::size_t write_runs(const sparse_strip& front, const sparse_strip& back, std::size_t width);
  std::size_t write_scattered(sparse_strip front, sparse_strip back, std::size_t width);
  void write_interval(const interval& part);
  void put(const_planes from, std::size_t n);

  scatterer& scattered_;
  const partition* cells_ = nullptr;
  pixel_rules rules_;
  bool is_share_ = false, streams_ = false, has_depths_ = false;
  std::size_t written_ = 0;
  pixel_combiner over_background_ = nullptr;  // null if drawn pixels stay as they are
  line_writer colors_, depths_;
  pixel_batch background_, finished_;
};

}  // namespace upsweep::compositing
