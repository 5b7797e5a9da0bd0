#include <upsweep/mpi.hpp>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  upsweep::mpi::communicator(MPI_COMM_WORLD).barrier();
  MPI_Finalize();
}
