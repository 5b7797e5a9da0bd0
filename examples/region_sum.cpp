// Counts the taxis in a district while they move: each move and each count is O(log^2 n).
#include <cstdio>
#include <random>
#include <vector>

#include <upsweep/trees.hpp>

int main() {
  constexpr std::size_t side = 1000;
  using city_map = upsweep::fenwick_grid<int, 2>;
  city_map city({side, side});

  std::mt19937 generator(1);
  std::vector<city_map::point> taxis(10000);
  for (city_map::point& taxi : taxis) {
    taxi = {generator() % side, generator() % side};
    city.add(taxi, 1);
  }

  for (int minute = 0; minute < 6; ++minute) {
    std::printf("minute %d: %5d of %d taxis are in the centre\n", minute,
                city.range({400, 400}, {600, 600}), city.total());
    for (city_map::point& taxi : taxis) {  // each drives a quarter of the way to the middle
      city.add(taxi, -1);
      for (std::size_t& coordinate : taxi) coordinate = (3 * coordinate + side / 2) / 4;
      city.add(taxi, 1);
    }
  }
}
