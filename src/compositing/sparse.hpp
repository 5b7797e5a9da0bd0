// A cell's drawn pixels, marked in a bitmap, and the runs of two strips laid over each other.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "compositing/kernels.hpp"
#include "compositing/partition.hpp"

namespace upsweep::compositing {

/// A view of a strip, in a picture or in a packed cell.
struct sparse_strip {
  const std::uint64_t* drawn = nullptr;  // a bit for each pixel
  std::size_t words = 0, count = 0;      // its length, and the bits that are set
  /// In a picture, pixel `origin`; none before it is drawn. If packed, the drawn pixels alone.
  const_planes pixels{};
  std::size_t origin = 0;
  bool is_packed = false;

  /// Drawn pixels to a word.
  [[nodiscard]] float density() const {
    return static_cast<float>(count) / static_cast<float>(words);
  }

  /// The next n drawn pixels, which are neighbours from `first` on.
  const_planes take(std::size_t first, std::size_t n, std::size_t color_bytes) {
    if (!is_packed) return advanced(pixels, first - origin, color_bytes);
    const const_planes taken = pixels;
    pixels = advanced(pixels, n, color_bytes);
    return taken;
  }
};

/// A view of a cell that is blended from `layers` layers. Each strip starts a word of `drawn`.
struct sparse_cell {
  std::vector<std::uint64_t> drawn;
  std::vector<sparse_strip> strips;
  std::uint32_t layers = 0;

  /// Makes it an empty cell of `cells`. It allocates only to grow.
  void clear(const partition& cells) {
    const std::size_t words_in_strip = cells.words_in_strip();
    layers = 0;
    drawn.assign(cells.words_in_cell(), 0);
    strips.resize(cells.strips_in_cell());
    for (std::size_t k = 0; k < strips.size(); ++k)
      strips[k] = {&drawn[k * words_in_strip], words_in_strip};
  }
};

/// Pixels that are drawn alike: in both strips, in one (which is then `front`), or in neither.
struct interval {
  std::size_t first = 0, count = 0;
  int layers = 0;
  const_planes front{}, back{};
};

/// Walks along two strips at once.
class overlay {
 public:
  overlay(const sparse_strip& front, const sparse_strip& back, std::size_t width,
          std::size_t color_bytes)
      : front_(front), back_(back), width_(width), color_bytes_(color_bytes) {}

  [[nodiscard]] bool done() const { return at_ == width_; }

  interval next() {
    std::size_t word = at_ / 64;
    // All ones if the first pixel is drawn.
    const std::uint64_t in_front = -(front_.drawn[word] >> at_ % 64 & 1);
    const std::uint64_t in_back = -(back_.drawn[word] >> at_ % 64 & 1);
    const auto unlike = [&] {
      return (front_.drawn[word] ^ in_front) | (back_.drawn[word] ^ in_back);
    };
    std::uint64_t changes = unlike() >> at_ % 64 << at_ % 64;
    while (changes == 0 && 64 * (word + 1) < width_) {
      ++word;
      changes = unlike();
    }
    interval found{at_, std::min(64 * word + std::countr_zero(changes), width_) - at_};
    if (in_front != 0) add(found, front_);
    if (in_back != 0) add(found, back_);
    at_ += found.count;
    return found;
  }

 private:
  void add(interval& to, sparse_strip& from) const {
    (to.layers++ == 0 ? to.front : to.back) = from.take(to.first, to.count, color_bytes_);
  }

  sparse_strip front_, back_;
  std::size_t width_, color_bytes_, at_ = 0;
};

}  // namespace upsweep::compositing
