// A cell list: particles sorted by the cell of a grid that each is in, so that a particle's
// neighbours are in a few short runs of the array. It finds the heaviest cell, and counts the pairs
// within a cell's width of each other, which it checks against a search of all pairs.
#include <algorithm>
#include <cstdio>
#include <random>
#include <vector>

#include <upsweep/algorithms/radix_sort.hpp>
#include <upsweep/scan/segmented.hpp>

namespace {

constexpr int side = 32;  // cells along each edge of a square, each of width 1

struct particle {
  float x, y, mass;
  int cell;
};

bool near(const particle& a, const particle& b) {
  return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y) < 1;
}

std::vector<particle> scattered(std::size_t n) {
  std::mt19937 random(1);
  const auto place = [&] { return static_cast<float>(random() % (side * 256)) / 256; };
  std::vector<particle> particles(n);
  for (particle& p : particles) p = {place(), place(), static_cast<float>(1 + random() % 4), 0};
  return particles;
}

}  // namespace

int main() {
  std::vector<particle> particles = scattered(5000);

  // Cell c is then the particles from starts[c] up to starts[c + 1].
  std::vector<int> counts(side * side), starts(side * side + 1);
  for (particle& p : particles) {
    p.cell = static_cast<int>(p.y) * side + static_cast<int>(p.x);
    ++counts[p.cell];
  }
  upsweep::radix_sort(particles, &particle::cell);
  upsweep::counts_to_offsets(counts, starts);

  std::vector<float> mass(side * side);
  upsweep::segmented_reduce(upsweep::transformed(particles, &particle::mass),
                            upsweep::offsets(starts), mass);
  const auto heaviest = std::max_element(mass.begin(), mass.end());
  std::printf("cell %td is the heaviest, at %g\n", heaviest - mass.begin(), *heaviest);

  // The three cells beside a particle in each row are one run. Each pair counts from its first.
  const int n = starts.back();
  int pairs = 0, all_pairs = 0;
  for (int i = 0; i < n; ++i) {
    const int row = particles[i].cell / side, column = particles[i].cell % side;
    for (int r = row; r < std::min(row + 2, side); ++r) {
      const int first = starts[r * side + std::max(column - 1, 0)];
      const int last = starts[r * side + std::min(column + 2, side)];
      for (int j = std::max(first, i + 1); j < last; ++j) pairs += near(particles[i], particles[j]);
    }
    for (int j = i + 1; j < n; ++j) all_pairs += near(particles[i], particles[j]);
  }
  std::printf("%d close pairs; a search of all finds %d\n", pairs, all_pairs);
  return pairs == all_pairs ? 0 : 1;
}
