// Strips of scattered pixels, as particles and thin lines make. A walk along their runs would
// mispredict a branch at each, so their bitmaps become lists of places, which plain loops follow.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "compositing/sparse.hpp"

namespace upsweep::compositing {

/// Working space that stays in the level 1 cache.
struct pixel_batch {
  static constexpr std::size_t most = 2048;

  alignas(64) std::array<std::byte, most * sizeof(rgba8)> color;
  alignas(64) std::array<float, most> depth;
};

/// Works through strips from their start, a batch at a time: pixels [first, first + n).
class scatterer {
 public:
  void start(const pixel_rules& rules);

  /// The pixels that a pixel_batch holds: whole words of a bitmap.
  [[nodiscard]] std::size_t batch() const { return batch_; }

  /// Whether this is quicker for two strips than an `overlay` is.
  [[nodiscard]] bool suits(const sparse_strip& front, const sparse_strip& back) const;

  /// Writes the drawn pixels of `front` combined with `back` at their places in `to`, which has
  /// both planes. Returns how many it blended.
  std::size_t scatter(planes to, sparse_strip& front, sparse_strip& back, std::size_t first,
                      std::size_t n);

  /// Combines the colours that scatter() wrote with `behind`, whose pixels are all the same.
  void combine_drawn(std::byte* colors, const sparse_strip& front, const sparse_strip& back,
                     std::size_t first, std::size_t n, pixel_combiner combine, const_planes behind);

  /// Writes the drawn pixels of two whole strips, combined, side by side. Returns their end, and
  /// adds to `blended`.
  planes gather(planes to, sparse_strip front, sparse_strip back, std::size_t& blended);

 private:
  struct place_list {
    std::array<std::uint16_t, pixel_batch::most + bitmap_kernels::list_excess> at;
    std::size_t size = 0;
  };

  template <class Join>
  void list(place_list& places, const sparse_strip& a, const sparse_strip& b, std::size_t first,
            std::size_t n, Join join, float expected) const;
  template <bool Scatters, bool Gathers>
  void move(planes to, const_planes from, const place_list& places, std::size_t shift = 0) const;
  void scatter_one(planes to, sparse_strip& from, std::size_t first, std::size_t n);

  pixel_rules rules_;
  std::size_t batch_ = 0;
  place_list places_, shared_;
  pixel_batch merged_, fronts_, backs_;
};

}  // namespace upsweep::compositing
