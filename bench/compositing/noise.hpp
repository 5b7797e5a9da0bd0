// What the benchmarks of compositing draw with.
#pragma once

#include <cstddef>
#include <cstdint>

/// In [0, 1), and unrelated from pixel to pixel and from rank to rank.
inline float noise(std::size_t i, int rank) {
  std::uint64_t z = (i * 64 + rank + 1) * 0x9e3779b97f4a7c15;
  z = (z ^ z >> 31) * 0xbf58476d1ce4e5b9;
  return static_cast<float>(z >> 40) * 0x1p-24F;
}
