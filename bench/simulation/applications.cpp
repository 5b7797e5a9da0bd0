// The distributed scan and the compositor. They run on real data, but only messages take time.
#include <cstdint>
#include <stdexcept>
#include <vector>

#include <upsweep/compositing/compositor.hpp>
#include <upsweep/mpi/scan.hpp>

#include "experiments.hpp"

namespace upsweep::simulation {
namespace {

template <class T>
outcome time_split_scan(mpi::communicator& world, std::size_t bytes) {
  // All ranks can use these, since a rank writes and checks its output without a pause.
  static std::vector<T> ones, sums;
  simulated_seconds([&] {
    ones.resize(bytes / sizeof(T), 1);
    sums.resize(ones.size());
  });
  return {simulated_seconds([&] {
            mpi::inclusive_scan(threads(1), world, ones, sums);
            if (sums.back() != static_cast<T>(ones.size() * (world.rank() + 1))) {
              throw std::runtime_error("the split scan is wrong on rank " +
                                       std::to_string(world.rank()));
            }
          }),
          ""};
}

}  // namespace

outcome try_split_scan(mpi::communicator& world, const trial& wanted) {
  return wanted.work == "split_scan_double" ? time_split_scan<double>(world, wanted.bytes)
                                            : time_split_scan<std::int64_t>(world, wanted.bytes);
}

outcome try_compositing(mpi::communicator& world, const trial& wanted) {
  constexpr std::size_t width = 1024;
  // No pixel is empty. The nearest picture is opaque, so it is also the result.
  constexpr rgba8 red{255, 0, 0, 255}, haze{0, 9, 0, 9};
  static std::vector<rgba8> nearest, others;
  const std::size_t height = wanted.bytes / sizeof(rgba8) / width;
  simulated_seconds([&] {
    nearest.resize(width * height, red);
    others.resize(width * height, haze);
  });

  compositor pictures(world, width, height, {.schedule = wanted.entrant});
  std::vector<rgba8> image(world.rank() == 0 ? width * height : 0);
  const double seconds = simulated_seconds(
      [&] { pictures.blend(world.rank() == 0 ? nearest : others, world.rank(), image); });
  if (world.rank() == 0 && image != nearest) {
    throw std::runtime_error("the picture of " + wanted.entrant + " is wrong");
  }
  return {seconds, pictures.schedule()};
}

}  // namespace upsweep::simulation
