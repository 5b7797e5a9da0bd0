// Culls the particles behind the camera, and sorts the rest for drawing, farthest first.
#include <cstdio>
#include <numeric>
#include <vector>

#include <upsweep/algorithms/compaction.hpp>
#include <upsweep/algorithms/radix_sort.hpp>

int main() {
  const std::vector<float> depth{2.5F, -1, 0.5F, -3, 9, 2.5F};

  std::vector<int> particles(depth.size());
  std::iota(particles.begin(), particles.end(), 0);
  particles.resize(upsweep::copy_if(particles, particles, [&](int i) { return depth[i] > 0; }));

  std::vector<float> keys(particles.size());
  for (std::size_t k = 0; k < keys.size(); ++k) keys[k] = -depth[particles[k]];
  upsweep::radix_sort(keys, particles);  // stable, so equal depths never flicker

  std::printf("%zu of %zu are visible; draw", particles.size(), depth.size());
  for (const int i : particles) std::printf(" %d", i);
  std::printf("\n");
}
