// Runs the trials that its arguments name, three words to each, and prints a line for each.
#include <simgrid/barrier.h>
#include <simgrid/engine.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <exception>

#include "experiments.hpp"

namespace upsweep::simulation {

double simulated_seconds(const std::function<void()>& body) {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  // The simulator's own barrier sends nothing, and releases every rank at the same instant.
  static sg_bar_t everyone = sg_barrier_init(ranks);
  sg_barrier_wait(everyone);
  const double start = simgrid_get_clock();
  timing = true;
  body();
  sg_barrier_wait(everyone);
  timing = false;
  return simgrid_get_clock() - start;
}

float* folded_array(int index) {
  static std::array<void*, 6> arrays{};
  if (arrays.at(index) == nullptr) arrays[index] = SMPI_SHARED_MALLOC(folded_bytes);
  return static_cast<float*>(arrays[index]);
}

}  // namespace upsweep::simulation

int main(int argc, char** argv) {
  using namespace upsweep::simulation;
  MPI_Init(&argc, &argv);
  try {
    upsweep::mpi::communicator world(MPI_COMM_WORLD);
    for (int i = 1; i + 2 < argc; i += 3) {
      const trial wanted{argv[i], std::stoull(argv[i + 1]), argv[i + 2]};
      const outcome found = wanted.work == "compositing"            ? try_compositing(world, wanted)
                            : wanted.work.starts_with("split_scan") ? try_split_scan(world, wanted)
                                                                    : try_collective(world, wanted);
      if (world.rank() != 0) continue;
      std::printf("result %.6e %s\n", found.seconds, found.choice.c_str());
      std::fflush(stdout);
    }
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    std::_Exit(1);
  }
  MPI_Finalize();
  return 0;
}
