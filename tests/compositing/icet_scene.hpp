// Seeded scenes for the IceT interface, a renderer of them, and what a display should then show.
#pragma once

#include <IceTMPI.h>

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <numeric>
#include <vector>

#include "support/support.hpp"

namespace upsweep::test {

using gl_matrix = std::array<double, 16>;
using gl_viewport = std::array<IceTInt, 4>;

/// A context that is current for as long as it lives, and prints nothing.
struct icet_context {
  explicit icet_context(MPI_Comm native) {
    IceTCommunicator comm = icetCreateMPICommunicator(native);
    handle = icetCreateContext(comm);
    icetDestroyMPICommunicator(comm);
    icetDiagnostics(ICET_DIAG_OFF);
  }
  icet_context(const icet_context&) = delete;
  icet_context& operator=(const icet_context&) = delete;
  ~icet_context() { icetDestroyContext(handle); }

  IceTContext handle;
};

inline constexpr std::array<float, 4> clear_color{};

/// The current context's values of `name`.
inline std::vector<double> state_of(IceTEnum name) {
  std::vector<double> values(100, DBL_MAX);
  icetGetDoublev(name, values.data());
  std::erase(values, DBL_MAX);
  return values;
}

struct icet_fragment {
  std::array<float, 4> color{};  // in 255ths, which both types of channel hold
  float depth = 1;
};

/// Each rank has a box in space, and draws a pattern between some points inside it.
struct icet_scene {
  struct solid {
    std::array<double, 6> box{};
    std::array<double, 4> extent{1e9, 1e9, -1e9, -1e9};  // left, bottom, right and top, in pixels
  };

  icet_scene(int ranks, std::uint64_t seed) : random(seed), order(ranks) {
    std::iota(order.begin(), order.end(), 0);
    displays = order;
    for (std::vector<int>* list : {&order, &displays}) {
      for (int i = 1; i < ranks; ++i) std::swap((*list)[i], (*list)[below(i + 1)]);
    }
    blends = below(2) == 0;
    is_prerendered = below(3) == 0;
    color_format =
        blends ? ICET_IMAGE_COLOR_RGBA_UBYTE + below(2) : ICET_IMAGE_COLOR_NONE + below(4);
    replicas = below(3) == 0 ? 1 + below(ranks) : 1;
    is_ordered = replicas == 1 && below(3) != 0;
    if (!is_ordered) std::iota(order.begin(), order.end(), 0);
    corrects = below(2) == 0;
    keeps_depths = below(2) == 0;
    floats_viewport = below(3) != 0;
    draws_empty = below(5) == 0;
    // Under other strategies IceT's ties, and an order that it was not given, vary.
    if (blends && is_ordered && !draws_empty) {
      strategy = std::array{strategy, ICET_STRATEGY_DIRECT, ICET_STRATEGY_REDUCE}[below(3)];
      corrects = corrects || strategy == ICET_STRATEGY_DIRECT;
    }
    lay_out_tiles(below(2) == 0 ? 1 : 1 + below(std::min(ranks, 4)));
    const double turn = random.unit() - 0.5, c = std::cos(turn), s = std::sin(turn);
    modelview = {c, 0, -s, 0, 0, 1, 0, 0, s, 0, c, 0, 0, 0, -3, 1};
    for (int i = 0; i < ranks; i += replicas) solids.push_back(make_solid());
  }

  /// Where a point falls in an image of that size. False if it is nearer than the near plane.
  static bool project(const double* projection, const double* modelview,
                      std::array<double, 3> point, int width, int height,
                      std::array<double, 2>& pixel) {
    std::array<double, 4> v{point[0], point[1], point[2], 1};
    for (const double* m : {modelview, projection}) {
      const auto in = v;
      for (int r = 0; r < 4; ++r)
        v[r] = m[r] * in[0] + m[4 + r] * in[1] + m[8 + r] * in[2] + m[12 + r] * in[3];
    }
    pixel = {(v[0] / v[3] + 1) * width / 2, (v[1] / v[3] + 1) * height / 2};
    return v[2] >= -v[3];
  }

  /// What `rank` draws at (x, y) from the corner of the whole display. It has an empty one's alpha
  /// and depth if it draws nothing.
  [[nodiscard]] icet_fragment fragment_at(int rank, int x, int y) const {
    const int owner = rank / replicas;
    const auto& [left, bottom, right, top] = solids[owner].extent;
    if (x < left || x + 1 > right || y < bottom || y + 1 > top ||
        (x / (1 + 9 * owner) + y) % 4 == 0)
      return {};
    const int alpha = 40 + (x * 7 + y * 13 + owner * 50) % 160;
    const auto level = [](int n) { return static_cast<float>(n); };
    return {{level(alpha / 2), level(owner * 3), level(x % 40), level(alpha)},
            level((x + y / 2 + owner * owner) % 5) / 8};
  }

  /// In [0, 1], by plain loops.
  [[nodiscard]] icet_fragment composite_at(int x, int y) const {
    icet_fragment result;
    const auto lay_behind = [&](std::array<float, 4> back, float scale) {
      const float clear = 1 - result.color[3];
      for (int c = 0; c < 4; ++c) result.color[c] += clear * back[c] / scale;
    };
    for (const int rank : order) {
      const icet_fragment own = fragment_at(rank, x, y);
      if (rank % replicas != 0 || own.depth == 1 || (!blends && own.depth > result.depth)) continue;
      if (!blends) result = {.depth = own.depth};
      lay_behind(own.color, 255);
    }
    if (blends || result.depth == 1) lay_behind(background, 1);
    return result;
  }

  random_bits random;
  std::vector<int> order, displays;
  bool blends, is_prerendered, is_ordered, corrects, keeps_depths, floats_viewport, draws_empty;
  IceTEnum color_format, strategy = ICET_STRATEGY_SEQUENTIAL;
  int replicas;  // neighbours that have the same solid
  std::vector<gl_viewport> tiles;
  gl_viewport display{};
  std::array<float, 4> background{0.2F, 0.4F, 0.6F, 1};
  gl_matrix projection{1.5, 0, 0, 0, 0, 1.5, 0, 0, 0, 0, -1.2, -1, 0, 0, -2.2, 0}, modelview{};
  std::vector<solid> solids;

 private:
  int below(int n) { return static_cast<int>(random.below(n)); }

  /// Two to a row, with gaps. IceT itself misplaces prerendered images unless the corner is 0.
  void lay_out_tiles(int count) {
    const int width = 20 + below(70), height = 10 + below(20);
    if (!is_prerendered) display = {below(50) - 25, below(50) - 25};
    for (int t = 0; t < count; ++t) {
      const gl_viewport tile{t % 2 * (width + 2), t / 2 * (height + 1), width - below(5),
                             height - below(5)};
      display[2] = std::max(display[2], tile[0] + tile[2]);
      display[3] = std::max(display[3], tile[1] + tile[3]);
      tiles.push_back({display[0] + tile[0], display[1] + tile[1], tile[2], tile[3]});
    }
  }

  /// Some are small, some out of sight, and some reach behind the eye.
  solid make_solid() {
    solid made;
    const double size = below(2) == 0 ? 0.6 : 2.5;
    for (int axis = 0; axis < 3; ++axis) {
      const double centre = (random.unit() - 0.5) * (below(6) == 0 ? 12 : 2.5);
      made.box[2 * axis] = centre - size * random.unit();
      made.box[2 * axis + 1] = centre + size * random.unit();
    }
    for (int i = 0; i < 40; ++i) {
      std::array<double, 3> point{};
      for (int axis = 0; axis < 3; ++axis) {
        const double share = std::clamp(3 * random.unit() - 1, 0.0, 1.0);
        point[axis] = std::lerp(made.box[2 * axis], made.box[2 * axis + 1], share);
      }
      std::array<double, 2> pixel{};
      if (!project(projection.data(), modelview.data(), point, display[2], display[3], pixel))
        continue;
      for (int k = 0; k < 2; ++k) {
        made.extent[k] = std::min(made.extent[k], pixel[k]);
        made.extent[2 + k] = std::max(made.extent[2 + k], pixel[k]);
      }
    }
    return made;
  }
};

}  // namespace upsweep::test
