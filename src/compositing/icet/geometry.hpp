// Where a rank's geometry falls on the display, and which part of that it draws.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace upsweep::icet {

/// Wider than IceT's integers, so that no sum of them overflows.
struct viewport {
  std::int64_t x = 0, y = 0, width = 0, height = 0;

  [[nodiscard]] bool empty() const { return width <= 0 || height <= 0; }
};

viewport intersection(viewport a, viewport b);
/// The least viewport that holds both.
viewport hull(viewport a, viewport b);

struct tile {
  viewport area;
  int rank = 0;
};

using matrix = std::array<double, 16>;  // by columns
inline constexpr matrix identity_matrix{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};

matrix product(const matrix& a, const matrix& b);

/// The pixels of `display` that the convex hull of `vertices` (x, y, z, x, ...) may cover.
viewport project_bounds(std::span<const double> vertices, const matrix& transform,
                        viewport display);

/// Changes a projection onto `display` into one onto `window`.
matrix projection_onto(viewport window, viewport display, const matrix& projection);

/// The part of each tile that `rank` draws. The ranks of `group` all hold geometry that lies within
/// `covered`, and their parts do not overlap.
std::vector<viewport> parts_to_draw(std::span<const tile> tiles, viewport covered,
                                    std::span<const int> group, int rank);

}  // namespace upsweep::icet
