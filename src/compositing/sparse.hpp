// Run-length encoding of a cell's drawn pixels: two cells laid over each other, and one packed for
// a message.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "compositing/kernels.hpp"
#include "compositing/partition.hpp"

namespace upsweep::compositing {

/// Pixels [first, last) of a cell, none of them empty.
struct drawn_run {
  std::uint32_t first = 0, last = 0;
  const_planes pixels{};
};

/// A view of a cell that is blended from `layers` layers. Its runs are in order, and end with
/// `past_the_cell`.
struct sparse_cell {
  static constexpr drawn_run past_the_cell{largest_cell + 1, largest_cell + 1};

  std::vector<drawn_run> runs = std::vector(1, past_the_cell);
  std::uint32_t layers = 0;
};

/// Pixels that are drawn alike: in both cells, in one (which is then `front`), or in neither.
struct interval {
  std::size_t first = 0, count = 0;
  const_planes front{}, back{};
};

/// Walks along two cells at once.
class overlay {
 public:
  overlay(const sparse_cell& front, const sparse_cell& back, std::size_t color_bytes)
      : cells_{front.runs.data(), back.runs.data()}, color_bytes_(color_bytes) {}

  [[nodiscard]] std::size_t position() const { return at_; }

  /// Whether all that is left is empty.
  [[nodiscard]] bool done() const {
    return std::min(cells_[0]->first, cells_[1]->first) > largest_cell;
  }

  /// The next interval, which ends by `limit`.
  interval next(std::size_t limit = largest_cell) {
    interval found{.first = at_};
    for (const drawn_run* run : cells_) {
      const bool inside = run->first <= at_;
      limit = std::min<std::size_t>(limit, inside ? run->last : run->first);
      if (inside) {
        (found.front.color == nullptr ? found.front : found.back) =
            advanced(run->pixels, at_ - run->first, color_bytes_);
      }
    }
    found.count = limit - at_;
    at_ = limit;
    for (const drawn_run*& run : cells_) run += run->last == at_ ? 1 : 0;
    return found;
  }

 private:
  const drawn_run* cells_[2];
  std::size_t color_bytes_, at_ = 0;
};

/// A packed cell is a header, the ends of its runs, their colours and their depths. A run's ends
/// take no more room than the empty pixel after it would, so no cell is longer than this.
std::size_t packed_capacity(std::size_t pixels, std::size_t pixel_bytes);

/// Packs `front` combined with `back` at `to`, and returns its end. Adds to `blended`.
std::byte* pack(const sparse_cell& front, const sparse_cell& back, const pixel_rules& rules,
                std::byte* to, std::size_t& blended);

const std::byte* packed_end(const std::byte* packed, const pixel_rules& rules);

/// Makes `cell` a view of a packed one.
void view_packed(const std::byte* packed, const pixel_rules& rules, sparse_cell& cell);

}  // namespace upsweep::compositing
