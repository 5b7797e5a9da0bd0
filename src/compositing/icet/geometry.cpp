#include "compositing/icet/geometry.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace upsweep::icet {
namespace {

/// In homogeneous clip coordinates.
struct clip_point {
  double x = 0, y = 0, z = 0, w = 0;

  /// Negative on the eye's side of the near plane.
  [[nodiscard]] double past_near() const { return z + w; }
};

/// The extent of points along one axis, where the display runs from -1 to 1.
class extent {
 public:
  void add(double at) {
    // NaN comes of infinite bounds, which may be anywhere.
    low_ = std::isnan(at) ? -1 : std::min(low_, at);
    high_ = std::isnan(at) ? 1 : std::max(high_, at);
  }

  /// The first pixel and how many there are, on a display that has `size` from `origin`.
  [[nodiscard]] std::array<std::int64_t, 2> pixels(std::int64_t origin, std::int64_t size) const {
    const auto scaled = [size](double at) {
      return (std::clamp(at, -1.0, 1.0) + 1) / 2 * static_cast<double>(size);
    };
    const auto first = static_cast<std::int64_t>(std::floor(scaled(low_)));
    return {origin + first, static_cast<std::int64_t>(std::ceil(scaled(high_))) - first};
  }

 private:
  double low_ = std::numeric_limits<double>::infinity(), high_ = -low_;
};

}  // namespace

viewport intersection(viewport a, viewport b) {
  const std::int64_t x = std::max(a.x, b.x), y = std::max(a.y, b.y);
  const viewport both{x, y, std::min(a.x + a.width, b.x + b.width) - x,
                      std::min(a.y + a.height, b.y + b.height) - y};
  return both.empty() ? viewport{} : both;
}

viewport hull(viewport a, viewport b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  const std::int64_t x = std::min(a.x, b.x), y = std::min(a.y, b.y);
  return {x, y, std::max(a.x + a.width, b.x + b.width) - x,
          std::max(a.y + a.height, b.y + b.height) - y};
}

matrix product(const matrix& a, const matrix& b) {
  matrix c{};
  for (std::size_t i = 0; i < c.size(); ++i) {
    for (std::size_t k = 0; k < 4; ++k) c[i] += a[4 * k + i % 4] * b[i / 4 * 4 + k];
  }
  return c;
}

// Clipped to the near plane, the hull's corners are the vertices past it, and points where it cuts
// a segment from one of those to one of the others.
viewport project_bounds(std::span<const double> vertices, const matrix& transform,
                        viewport display) {
  std::vector<clip_point> seen, clipped;
  for (std::size_t i = 0; i < vertices.size(); i += 3) {
    const auto row = [&](std::size_t r) {
      return transform[r] * vertices[i] + transform[4 + r] * vertices[i + 1] +
             transform[8 + r] * vertices[i + 2] + transform[12 + r];
    };
    const clip_point p{row(0), row(1), row(2), row(3)};
    (p.past_near() < 0 ? clipped : seen).push_back(p);
  }
  extent across, up;
  for (const clip_point& p : seen) {
    across.add(p.x / p.w);
    up.add(p.y / p.w);
    for (const clip_point& q : clipped) {
      const double share = p.past_near() / (p.past_near() - q.past_near());
      const auto between = [share](double a, double b) { return a + share * (b - a); };
      across.add(between(p.x, q.x) / between(p.w, q.w));
      up.add(between(p.y, q.y) / between(p.w, q.w));
    }
  }
  const auto [x, width] = across.pixels(display.x, display.width);
  const auto [y, height] = up.pixels(display.y, display.height);
  return intersection({x, y, width, height}, display);
}

matrix projection_onto(viewport window, viewport display, const matrix& projection) {
  const auto ratio = [](std::int64_t a, std::int64_t b) {
    return static_cast<double>(a) / static_cast<double>(b);
  };
  matrix zoom = identity_matrix;
  zoom[0] = ratio(display.width, window.width);
  zoom[5] = ratio(display.height, window.height);
  zoom[12] = ratio(2 * (display.x - window.x) + display.width - window.width, window.width);
  zoom[13] = ratio(2 * (display.y - window.y) + display.height - window.height, window.height);
  return product(zoom, projection);
}

// A member that shows a tile draws all of it, which then needs no other's pixels. The other tiles
// are dealt to the other members, and cut into columns if there are members to spare.
std::vector<viewport> parts_to_draw(std::span<const tile> tiles, viewport covered,
                                    std::span<const int> group, int rank) {
  std::vector<viewport> parts(tiles.size());
  std::vector<int> idle(group.begin(), group.end());
  std::vector<std::size_t> left;
  for (std::size_t t = 0; t < tiles.size(); ++t) {
    const viewport part = intersection(tiles[t].area, covered);
    if (part.empty()) continue;
    if (group.size() == 1) {
      parts[t] = part;
    } else if (std::erase(idle, tiles[t].rank) == 0) {
      left.push_back(t);
    } else if (tiles[t].rank == rank) {
      parts[t] = tiles[t].area;
    }
  }
  if (left.empty()) return parts;
  if (idle.size() < left.size()) idle.assign(group.begin(), group.end());
  // Members may list their group in different orders.
  const std::size_t place = std::ranges::count_if(idle, [rank](int other) { return other < rank; });
  if (std::ranges::count(idle, rank) == 0) return parts;
  const std::size_t turns = std::max(idle.size(), left.size());
  for (std::size_t turn = place; turn < turns; turn += idle.size()) {
    const std::size_t k = turn % left.size();
    const auto column = static_cast<std::int64_t>(turn / left.size());
    const auto columns = static_cast<std::int64_t>((turns - k - 1) / left.size() + 1);
    const viewport area = tiles[left[k]].area;
    const std::int64_t x = column * area.width / columns;
    parts[left[k]] = {area.x + x, area.y, (column + 1) * area.width / columns - x, area.height};
  }
  return parts;
}

}  // namespace upsweep::icet
