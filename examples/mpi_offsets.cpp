// Numbers the particles of a mesh that is split over the ranks, so that each rank knows where its
// own go in a shared file. Start it with mpirun, on any number of ranks.
#include <array>
#include <cstdio>
#include <vector>

#include <upsweep/mpi.hpp>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  upsweep::mpi::communicator comm(MPI_COMM_WORLD);

  // The particles in each of this rank's cells. No two ranks have as many cells.
  std::vector<int> counts(1000 + comm.rank());
  for (std::size_t cell = 0; cell < counts.size(); ++cell)
    counts[cell] = static_cast<int>(cell % 5);

  // One array, split over the ranks: the number of each cell's first particle.
  std::vector<long> offsets(counts.size());
  upsweep::mpi::exclusive_scan(comm, counts, offsets, 0);
  const long particles = upsweep::mpi::reduce(comm, counts);

  // One value from each rank: the number of its first cell, and the cells in all.
  const std::array cells{std::ssize(counts)};
  auto first_cell = cells, all_cells = cells;
  comm.exclusive_scan(cells, first_cell, 0);
  comm.allreduce(cells, all_cells);

  struct start {
    long cell, particle;
  };
  std::vector<start> starts(comm.size());
  comm.gather(std::array{start{first_cell[0], offsets[0]}}, starts);
  if (comm.rank() == 0) {
    for (int rank = 0; rank < comm.size(); ++rank) {
      std::printf("rank %d: cells from %ld, particles from %ld\n", rank, starts[rank].cell,
                  starts[rank].particle);
    }
    std::printf("%ld cells hold %ld particles\n", all_cells[0], particles);
  }
  MPI_Finalize();
}
