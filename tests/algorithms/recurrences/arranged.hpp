// Arrays of batch, time and channel, with strides and gaps that are drawn from a seed.
#pragma once

#include <array>
#include <vector>

#include <upsweep/scan/strided.hpp>

#include "support/random_bits.hpp"

namespace upsweep::test {

using three_sizes = std::array<std::size_t, 3>;  // batch, time and channel

/// How the elements of an array are arranged.
struct arrangement {
  bool time_is_last = false;
  std::ptrdiff_t step = 1;     // between the nearest elements
  std::ptrdiff_t padding = 0;  // after each line of them
  bool backwards = false;      // in time
  bool repeats_in_time = false;
  bool repeats_across = false;

  static arrangement drawn(random_bits& random) {
    return {random.below(3) == 0, random.below(6) == 0 ? 2 : 1, random.below(3) == 0 ? 3 : 0,
            random.below(4) == 0};
  }
};

template <class T>
struct arranged_array {
  arranged_array(const three_sizes& shape, const arrangement& how, T gaps) {
    const std::size_t near = how.time_is_last ? 1 : 2, far = 3 - near;
    strides[near] = how.step;
    strides[far] = static_cast<std::ptrdiff_t>(shape[near]) * how.step + how.padding;
    strides[0] = static_cast<std::ptrdiff_t>(shape[far]) * strides[far] + how.padding;
    memory.assign(shape[0] * strides[0], gaps);
    if (how.repeats_in_time) strides[1] = 0;
    if (how.repeats_across) strides[2] = 0;
    if (!how.backwards) return;
    first = static_cast<std::ptrdiff_t>(shape[1] - 1) * strides[1];
    strides[1] = -strides[1];
  }

  T& at(std::size_t batch, std::size_t time, std::size_t channel) {
    return memory[first + batch * strides[0] + time * strides[1] + channel * strides[2]];
  }
  strided<T> view(const three_sizes& shape) { return {memory.data() + first, shape, strides}; }

  std::vector<T> memory;
  std::ptrdiff_t first = 0;
  std::array<std::ptrdiff_t, 3> strides{};
};

}  // namespace upsweep::test
