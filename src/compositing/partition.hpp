// Which pixels make up each cell.
#pragma once

#include <algorithm>
#include <cstddef>

#include <upsweep/compositing/pixels.hpp>

namespace upsweep::compositing {

/// With each strip rounded up to whole words of its bitmap. A packed cell counts words in 15 bits.
inline constexpr std::size_t largest_cell = 65536;

/// A row of a 4K picture is one strip, and a strip of floats fits any level 2 cache.
inline constexpr std::size_t widest_strip = 4096;

/// Rows are cut into strips, which are dealt to the pieces in turn like cards, so that every piece
/// has its share of any region. A cell is one piece's strips from a run of deals.
class partition {
 public:
  /// Cells have about `cell_pixels` pixels. That has no effect on which piece a pixel is in.
  partition(std::size_t width, std::size_t height, std::size_t pieces, std::size_t cell_pixels = 0);

  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] std::size_t height() const { return height_; }
  [[nodiscard]] std::size_t bands() const { return bands_; }

  /// Upper bounds.
  [[nodiscard]] std::size_t strips_in_piece() const { return deals_; }
  [[nodiscard]] std::size_t pixels_in_piece() const { return deals_ * strip_width_; }
  [[nodiscard]] std::size_t strips_in_cell() const { return deals_in_band_; }
  [[nodiscard]] std::size_t words_in_strip() const { return (strip_width_ + 63) / 64; }
  [[nodiscard]] std::size_t words_in_cell() const { return deals_in_band_ * words_in_strip(); }
  [[nodiscard]] std::size_t pixels_in_cell() const { return deals_in_band_ * strip_width_; }
  [[nodiscard]] std::size_t pixels_in_band() const { return pixels_in_cell() * pieces_; }

  /// Calls `visit` with each strip of a cell, from the top.
  template <class Visit>
  void for_each_strip(std::size_t cell, Visit visit) const {
    const std::size_t in_band = deals_in_band_ * pieces_, first = cell / pieces_ * in_band;
    const std::size_t last = std::min(first + in_band, strips_);
    for (std::size_t k = first + cell % pieces_; k < last; k += pieces_) {
      const std::size_t column = k % in_row_, x = column * width_ / in_row_;
      visit(strip{x, k / in_row_, (column + 1) * width_ / in_row_ - x});
    }
  }

 private:
  std::size_t width_, height_, pieces_;
  std::size_t in_row_ = 1, strip_width_ = 0, strips_ = 0;
  std::size_t deals_ = 0, deals_in_band_ = 0, bands_ = 0;
};

}  // namespace upsweep::compositing
