// Every alpha over every byte, and the results by arithmetic written out here.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include <upsweep/operators/over.hpp>

namespace upsweep::test {

struct byte_pairs {
  std::vector<rgba8> front, back, wanted;

  byte_pairs() {
    for (int i = 0; i < 65536 + 3; ++i) {  // whole vectors, and a rest
      const auto alpha = static_cast<std::uint8_t>(i >> 8), value = static_cast<std::uint8_t>(i);
      const auto under = [&](int near) {
        const long sum = near + std::lround(value * (255 - alpha) / 255.0);
        return static_cast<std::uint8_t>(std::min(sum, 255L));
      };
      front.push_back({0, 1, 200, alpha});
      back.push_back({value, value, value, value});
      wanted.push_back({under(0), under(1), under(200), under(alpha)});
    }
  }
};

}  // namespace upsweep::test
