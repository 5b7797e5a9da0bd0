// One call of an MPI collective: from its arguments to a job, or else to the host.
#pragma once

#include <mpi.h>

#include <optional>

#include <upsweep/collectives/algorithm.hpp>

namespace upsweep::pmpi {

struct buffer {
  const void* base = nullptr;
  /// Of one block.
  MPI_Count count = 0;
  MPI_Datatype type{};
};

struct arguments {
  MPI_Comm comm;
  /// A broadcast has only `receive`.
  buffer send{}, receive{};
  MPI_Op op{};
  int root = 0;
};

/// Runs the call and gives its return code, after the error handler if that is due. Gives nothing
/// if the host is to run it: then that holds on every rank, or the host will refuse the arguments.
std::optional<int> take(collectives::collective kind, const arguments& call);

}  // namespace upsweep::pmpi
