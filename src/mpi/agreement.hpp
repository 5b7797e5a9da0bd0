// What the ranks settle through the host MPI's own collectives, which need nothing to be set up.
// They are called by their PMPI names, since the drop-in is built on this.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <string>
#include <vector>

#include <upsweep/mpi/executor.hpp>

#include "mpi/environment.hpp"
#include "mpi/job.hpp"

namespace upsweep::mpi {

void allreduce_in_place(MPI_Comm comm, void* values, int count, MPI_Datatype type, MPI_Op op);

/// The lowest rank on which `holds` is true, or -1.
int first_rank_where(MPI_Comm comm, bool holds);
inline bool on_any_rank(MPI_Comm comm, bool holds) { return first_rank_where(comm, holds) >= 0; }

/// A Record has no padding.
template <class Record>
std::vector<Record> from_every_rank(MPI_Comm comm, const Record& own) {
  std::vector<Record> all(size_of(comm));
  throw_on_error(PMPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, comm),
                 "MPI_Allgather");
  return all;
}

void broadcast_bytes(MPI_Comm comm, void* data, std::size_t bytes, int root);
void broadcast_text(MPI_Comm comm, std::string& text, int root);

/// Returns once every rank has come with the same call, and otherwise throws on all of them. Given
/// a `table`, as for UPSWEEP_CHECK, it compares their algorithms on `nodes` too, and names both
/// calls.
void require_same_call(MPI_Comm comm, const job& work, const collectives::selection* table,
                       int nodes);

/// In place of that, on a rank that has no part in the call. The others throw.
void stay_out_of_call(MPI_Comm comm, collective kind);

}  // namespace upsweep::mpi
