// Finds the route of each of the program's communicators.
#pragma once

#include <mpi.h>

#include <memory>
#include <optional>

#include "mpi/pmpi/iallreduce.hpp"
#include "mpi/pmpi/report.hpp"
#include "mpi/route.hpp"

namespace upsweep::pmpi {

/// What the drop-in keeps for one communicator. MPI lets one thread at a time call its collectives.
struct attachment {
  attachment(MPI_Comm comm, const mpi::route_settings& settings);
  ~attachment();
  attachment(const attachment&) = delete;
  attachment& operator=(const attachment&) = delete;

  /// None for a single rank, an inter-communicator, and one that reaches beyond MPI_COMM_WORLD.
  std::optional<mpi::route> route;
  outcome why_none = outcome::taken;
  /// Null until the first MPI_Iallreduce.
  std::shared_ptr<nonblocking_state> nonblocking;
};

/// Keeps each attachment as an attribute of its communicator, so that it goes when that does.
class router {
 public:
  explicit router(mpi::route_settings settings);
  ~router();
  router(const router&) = delete;
  router& operator=(const router&) = delete;

  /// Null if `comm` is not a communicator, or is MPI_COMM_SELF. It sends nothing.
  attachment* find(MPI_Comm comm) { return comm == MPI_COMM_WORLD ? &world_ : find_other(comm); }

  /// Returns `host(comm)`, which frees the communicator. Its route serves until then, since the
  /// program's own delete callbacks may call collectives on it.
  int free(MPI_Comm* comm, int (*host)(MPI_Comm*));

 private:
  attachment* find_other(MPI_Comm comm);
  [[nodiscard]] std::optional<attachment*> attached_to(MPI_Comm comm) const;

  mpi::route_settings settings_;
  int key_ = MPI_KEYVAL_INVALID, ending_key_ = MPI_KEYVAL_INVALID;
  attachment world_;
};

}  // namespace upsweep::pmpi
