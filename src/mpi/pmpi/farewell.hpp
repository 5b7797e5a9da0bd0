// The route of a communicator whose attributes are being deleted, for the program's own delete
// callbacks may call collectives. It cannot be an attribute: a new one would never be deleted, and
// MPICH's list still leads through those that are gone.
#pragma once

#include <mpi.h>

#include <memory>

#include "mpi/pmpi/router.hpp"

namespace upsweep::pmpi {

struct last_route {
  /// Null if the communicator has none yet.
  attachment* found = nullptr;
  /// The same, once no attribute holds it.
  std::unique_ptr<attachment> owned{};
};

/// Null unless `comm` is ending.
last_route* last_route_of(MPI_Comm comm);

/// Spans this thread's call that frees a communicator.
struct farewell {
  farewell(MPI_Comm freed, attachment* attached);
  ~farewell();
  farewell(const farewell&) = delete;
  farewell& operator=(const farewell&) = delete;

  MPI_Comm comm;
  last_route last;
  farewell* outer;
};

/// A delete callback, to run before the program's, whose value is the attachment. It is for an MPI
/// that ends a communicator after the farewell: MPICH 5 waits for its last request.
int notice_end(MPI_Comm comm, int key, void* attached, void* state);

}  // namespace upsweep::pmpi
