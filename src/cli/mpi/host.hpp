// The host MPI's own collectives, which the benchmark and the tests compare with.
#pragma once

#include <mpi.h>

#include <upsweep/collectives/algorithm.hpp>

namespace upsweep::cli {

/// Runs `kind` on blocks of `n` elements. A broadcast uses `out` alone.
inline int host_collective(collectives::collective kind, const void* in, void* out, int n,
                           MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm) {
  using enum collectives::collective;
  switch (kind) {
    case barrier:
      return MPI_Barrier(comm);
    case broadcast:
      return MPI_Bcast(out, n, type, root, comm);
    case reduce:
      return MPI_Reduce(in, out, n, type, op, root, comm);
    case allreduce:
      return MPI_Allreduce(in, out, n, type, op, comm);
    case allgather:
      return MPI_Allgather(in, n, type, out, n, type, comm);
    case alltoall:
      return MPI_Alltoall(in, n, type, out, n, type, comm);
    case scatter:
      return MPI_Scatter(in, n, type, out, n, type, root, comm);
    case gather:
      return MPI_Gather(in, n, type, out, n, type, root, comm);
    case reduce_scatter:
      return MPI_Reduce_scatter_block(in, out, n, type, op, comm);
    case scan:
      return MPI_Scan(in, out, n, type, op, comm);
    case exclusive_scan:
      return MPI_Exscan(in, out, n, type, op, comm);
  }
  return MPI_ERR_ARG;
}

}  // namespace upsweep::cli
