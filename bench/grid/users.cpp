// The cells of users' own operators.
#include "cells.hpp"

namespace upsweep::bench {
namespace {

struct point {
  float x, y, z;

  static point drawn(int small) { return {static_cast<float>(small), 1, 0.5F}; }
};

struct matrix {
  double a, b, c, d;

  /// Near the identity, so that a long product stays normal.
  static matrix drawn(int small) { return {1, small * 1e-6, small * -1e-6, 1}; }
};

const enrolment users_cells{[] {
  const auto lesser = [](int a, int b) { return std::min(a, b); };
  const auto moved = [](point a, point b) { return point{a.x + b.x, a.y + b.y, a.z + b.z}; };
  const auto toggled = [](std::uint64_t a, std::uint64_t b) { return a ^ b; };
  const auto product = [](const matrix& p, const matrix& q) {
    return matrix{p.a * q.a + p.b * q.c, p.a * q.b + p.b * q.d, p.c * q.a + p.d * q.c,
                  p.c * q.b + p.d * q.d};
  };
  return std::vector{scans<int>("int32 minimum by a lambda", exact_floors, lesser),
                     scans<point>("struct of three floats", rounding_floors, moved),
                     scans<std::uint64_t>("uint64 xor by a lambda", exact_floors, toggled),
                     scans<matrix>("2x2 matrix product", rounding_floors, product)};
}};

}  // namespace
}  // namespace upsweep::bench
