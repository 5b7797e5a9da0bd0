// Seeded layers that every rank can make, and their composite by plain loops.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <type_traits>
#include <vector>

#include <upsweep/compositing.hpp>

#include "mpi/support.hpp"
#include "support/support.hpp"

namespace upsweep::test {

using compositing::operation;

inline constexpr float infinite_depth = std::numeric_limits<float>::infinity();
inline constexpr std::array all_operations{operation::over, operation::nearest, operation::maximum};

template <class Pixel>
inline constexpr double opaque = std::is_same_v<Pixel, rgba8> ? 255 : 1;

using color = std::array<double, 4>;

template <class Pixel>
color color_of(Pixel p) {
  return {p.r / opaque<Pixel>, p.g / opaque<Pixel>, p.b / opaque<Pixel>, p.a / opaque<Pixel>};
}

template <class Pixel>
Pixel pixel_of(color c) {
  const auto channel = [](double v) { return static_cast<decltype(Pixel::r)>(v * opaque<Pixel>); };
  return {channel(c[0]), channel(c[1]), channel(c[2]), channel(c[3])};
}

inline color laid_over(color front, color back) {
  for (int c = 0; c < 4; ++c) back[c] = front[c] + (1 - front[3]) * back[c];
  return back;
}

template <class Pixel>
struct picture {
  std::vector<Pixel> pixels;
  std::vector<float> depths;

  explicit picture(std::size_t n = 0, Pixel fill = {}, float depth = infinite_depth)
      : pixels(n, fill), depths(n, depth) {}
};

template <class Pixel>
struct scene {
  std::size_t width, height;
  std::vector<picture<Pixel>> layers;  // by rank
  std::vector<int> positions;          // by rank, shuffled

  /// Layers have runs of up to `longest_run` pixels, drawn or empty; with 0, all are drawn. Depths
  /// are few and of either sign, so ties are common.
  scene(int ranks, std::size_t w, std::size_t h, std::size_t longest_run, std::uint64_t seed = 1)
      : width(w), height(h), layers(ranks, picture<Pixel>(w * h)), positions(ranks) {
    random_bits random(seed);
    for (picture<Pixel>& layer : layers) {
      bool drawn = longest_run == 0 || random.below(2) == 0;
      for (std::size_t i = 0; i < w * h; drawn = !drawn) {
        const std::size_t run = longest_run == 0 ? w * h : 1 + random.below(longest_run);
        for (const std::size_t end = std::min(i + run, w * h); i < end; ++i) {
          if (!drawn) continue;
          const double alpha = 0.05 + 0.6 * random.unit();
          layer.pixels[i] = pixel_of<Pixel>(
              {alpha * random.unit(), alpha * random.unit(), alpha * random.unit(), alpha});
          layer.depths[i] = static_cast<float>(random.below(7)) - 3;
        }
      }
    }
    std::iota(positions.begin(), positions.end(), 0);
    for (int i = 1; i < ranks; ++i) std::swap(positions[i], positions[random.below(i + 1)]);
  }

  [[nodiscard]] std::size_t size() const { return width * height; }

  /// Empties a rank's layer outside `kept`.
  void crop(int rank, rectangle kept) {
    for (std::size_t i = 0; i < size(); ++i) {
      if (i % width - kept.x < kept.width && i / width - kept.y < kept.height) continue;
      layers[rank].pixels[i] = {};
      layers[rank].depths[i] = infinite_depth;
    }
  }

  /// Pixel i of the result, and its depth.
  [[nodiscard]] std::pair<color, float> serial(operation what, std::size_t i,
                                               const frame_options<Pixel>& options) const {
    color result{};
    float depth = options.far_depth;
    for (std::size_t k = 0; k < layers.size(); ++k) {
      const color own = color_of(layers[k].pixels[i]);
      if (what == operation::over) {
        const auto rank = std::ranges::find(positions, static_cast<int>(k)) - positions.begin();
        result = laid_over(result, color_of(layers[rank].pixels[i]));
      } else if (what == operation::maximum) {
        for (int c = 0; c < 4; ++c) result[c] = std::max(result[c], own[c]);
      } else if (layers[k].depths[i] < depth) {
        result = own;
        depth = layers[k].depths[i];
      }
    }
    const bool covered = what == operation::nearest && depth < options.far_depth;
    return {covered ? result : laid_over(result, color_of(options.background)), depth};
  }

  /// Whether `got[at...]` holds a strip of the result. Its tolerance is the manual's.
  [[nodiscard]] testing::AssertionResult matches(operation what, const picture<Pixel>& got,
                                                 const frame_options<Pixel>& options, strip part,
                                                 std::size_t at) const {
    const bool backed = what != operation::nearest && options.background != Pixel{};
    const std::size_t blends = (what == operation::over ? layers.size() - 1 : 0) + backed;
    const auto n = static_cast<double>(blends);
    const double allowed = std::is_same_v<Pixel, rgba8> ? std::max(n - 0.5, 0.0) / 255 : n * 5e-7;
    for (std::size_t i = part.y * width + part.x, end = i + part.width; i < end; ++i, ++at) {
      const auto [wanted, depth] = serial(what, i, options);
      const color found = color_of(got.pixels[at]);
      for (int c = 0; c < 4; ++c) {
        if (!(std::abs(found[c] - wanted[c]) <= allowed)) {
          return testing::AssertionFailure()
                 << "operation " << static_cast<int>(what) << ", pixel " << i << ", channel " << c
                 << ": " << found[c] << ", not " << wanted[c];
        }
      }
      if (!options.depth_image.empty() && got.depths[at] != depth) {
        return testing::AssertionFailure() << "depth " << i << ": " << got.depths[at];
      }
    }
    return testing::AssertionSuccess();
  }
};

template <class Pixel>
void composite(compositor& c, operation what, const picture<Pixel>& in, int position,
               picture<Pixel>& out, int root, const frame_options<Pixel>& options = {}) {
  switch (what) {
    case operation::over:
      return c.blend(in.pixels, position, out.pixels, root, options);
    case operation::nearest:
      return c.nearest(in.pixels, in.depths, out.pixels, root, options);
    case operation::maximum:
      return c.maximum(in.pixels, out.pixels, root, options);
  }
}

/// Composites `mine`, which stands for this rank's layer, and compares the result with the serial.
template <class Pixel>
void expect_serial(compositor& c, int rank, operation what, const scene<Pixel>& all,
                   const picture<Pixel>& mine, int root, frame_options<Pixel> options = {},
                   bool with_depths = true) {
  const picture<Pixel> stale(root == no_root ? c.share_capacity() : all.size(), {1, 1, 1, 1}, 99);
  picture<Pixel> out = stale;
  if (what == operation::nearest && with_depths) options.depth_image = out.depths;
  composite(c, what, mine, all.positions[rank], out, root, options);
  if (root == rank) {
    EXPECT_TRUE(all.matches(what, out, options, {0, 0, all.size()}, 0));
  } else if (root == no_root) {
    std::size_t at = 0;
    for (const strip part : c.share()) {
      EXPECT_TRUE(all.matches(what, out, options, part, at));
      at += part.width;
    }
  } else {
    EXPECT_TRUE(out.pixels == stale.pixels && out.depths == stale.depths);
  }
}

}  // namespace upsweep::test
