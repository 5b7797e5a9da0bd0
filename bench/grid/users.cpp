// The cells of users' own operators.
#include "cells.hpp"

namespace upsweep::bench {
namespace {

struct point {
  float x, y, z;

  static point drawn(int small) { return {static_cast<float>(small), 1, 0.5F}; }
};

const enrolment users_cells{[] {
  const auto lesser = [](int a, int b) { return std::min(a, b); };
  const auto moved = [](point a, point b) { return point{a.x + b.x, a.y + b.y, a.z + b.z}; };
  return std::vector{scans<int>("int32 minimum by a lambda", exact_floors, lesser),
                     scans<point>("struct of three floats", rounding_floors, moved)};
}};

}  // namespace
}  // namespace upsweep::bench
