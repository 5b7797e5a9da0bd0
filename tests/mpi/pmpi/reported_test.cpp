// Calls whose rows in the report test_drop_in.py knows, for two ranks.
#include <chrono>
#include <thread>
#include <vector>

#include "mpi/pmpi/program.hpp"

namespace upsweep::test {
namespace {

/// The other ranks then wait this long in their next collective.
void be_late() {
  PMPI_Barrier(MPI_COMM_WORLD);
  if (rank_in() == 0) std::this_thread::sleep_for(std::chrono::milliseconds(100));
}

TEST(Reported, CallsOfEveryOutcome) {
  const int size = size_of();
  int one = 1, sum = 0;
  std::vector<int> ones(size, 1), places(size), all(size);
  for (int r = 0; r < size; ++r) places[r] = r;
  MPI_Request request = MPI_REQUEST_NULL;

  be_late();
  MPI_Allgatherv(&one, 1, MPI_INT, all.data(), ones.data(), places.data(), MPI_INT, MPI_COMM_WORLD);
  EXPECT_EQ(all, ones);
  be_late();
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  be_late();
  MPI_Iallreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
  MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
  be_late();
  MPI_Scan(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);

  MPI_Scan(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_SELF);
  MPI_Comm comm = copy_of();
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  MPI_Exscan(&one, &sum, 1, MPI_FLOAT, MPI_BAND, comm);
  MPI_Reduce(&one, &sum, 1, MPI_INT, MPI_SUM, size, comm);
  MPI_Datatype spaced = type_from(MPI_Type_vector, 20000, 1, 2, MPI_INT);
  std::vector<int> data(40000);
  MPI_Bcast(data.data(), 1, spaced, 0, comm);
  MPI_Type_free(&spaced);
  MPI_Comm_free(&comm);
  PMPI_Alltoall(ones.data(), 1, MPI_INT, all.data(), 1, MPI_INT, MPI_COMM_WORLD);

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
  MPI_Allreduce_init(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
  for (int call = 0; call < 3; ++call) {
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Request_free(&request);
#endif
}

}  // namespace
}  // namespace upsweep::test
