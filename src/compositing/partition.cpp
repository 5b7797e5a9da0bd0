#include "compositing/partition.hpp"

#include <numeric>

namespace upsweep::compositing {
namespace {

// With this many deals, a region of a sixteenth of the picture still has four strips in each piece.
constexpr std::size_t deals_for_balance = 64;

// Below this a strip's own cost passes that of its pixels.
constexpr std::size_t narrowest_strip = 32;

constexpr std::size_t parts_of(std::size_t whole, std::size_t part) {
  return (whole + part - 1) / part;
}

}  // namespace

partition::partition(std::size_t width, std::size_t height, std::size_t pieces,
                     std::size_t cell_pixels)
    : width_(width), height_(height), pieces_(pieces) {
  if (width == 0 || height == 0) return;
  in_row_ =
      std::max(parts_of(width, widest_strip),
               std::min(parts_of(deals_for_balance * pieces, height), width / narrowest_strip));
  // A common factor would keep each column of strips to a few pieces.
  while (std::gcd(in_row_, pieces) != 1) ++in_row_;
  strip_width_ = parts_of(width, in_row_);
  strips_ = height * in_row_;
  deals_ = parts_of(strips_, pieces);
  const std::size_t fitting =
      std::min(cell_pixels / strip_width_, largest_cell / (64 * words_in_strip()));
  bands_ = parts_of(deals_, std::max<std::size_t>(fitting, 1));
  deals_in_band_ = parts_of(deals_, bands_);
}

}  // namespace upsweep::compositing
