// Finds out which of a communicator's ranks share a node.
#pragma once

#include <mpi.h>

#include <upsweep/collectives/placement.hpp>

namespace upsweep::mpi {

/// Collective. Ranks share a node if MPI says that they can share memory, UPSWEEP_NODES does not
/// part them, and they give the same `label`. If that variable is wrong on any rank, all throw
/// std::invalid_argument.
collectives::placement find_placement(MPI_Comm comm, int label = 0);

/// Whether UPSWEEP_NODES puts this rank on another node than rank 0 of `comm`, or is wrong. It
/// sends nothing.
bool is_set_apart(MPI_Comm comm);

}  // namespace upsweep::mpi
