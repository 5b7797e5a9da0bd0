// One rank's steps for one band of the picture.
#pragma once

#include <cstddef>
#include <vector>

#include <upsweep/compositing/planner.hpp>

namespace upsweep::compositing {

/// A schedule in phases. Every rank has the same number of them, both ends of a message start it
/// in the same phase, and it is waited for in a later one. Each block of scratch is written once.
struct phased_schedule {
  collectives::schedule steps;
  /// Phase k is steps [starts[k], starts[k + 1]).
  std::vector<std::size_t> starts;
};

struct band_limits {
  std::size_t steps = 0, scratch = 0, phases = 0;
};

/// Bounds that hold for every position and root.
band_limits limits_of(const method& how);

/// Replaces `band`. Allocates nothing if that has room for limits_of(how).
void plan_band(const method& how, const role& mine, phased_schedule& band);

}  // namespace upsweep::compositing
