// The calls that fortran.F90 makes from C. Handles cross as Fortran's integers.
#include <mpi.h>

void init_in_c(void) { MPI_Init(0, 0); }

void barrier_in_c(void) { MPI_Barrier(MPI_COMM_WORLD); }

void sum_in_c(double* values, int count) {
  MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD);
}

MPI_Fint start_sum_in_c(double* values, int count) {
  MPI_Request request;
  MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD,
                 &request);
  return MPI_Request_c2f(request);
}

void wait_in_c(MPI_Fint handle) {
  MPI_Request request = MPI_Request_f2c(handle);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}
