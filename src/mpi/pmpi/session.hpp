// The drop-in's life, from MPI_Init to MPI_Finalize: its start, its calls and its report.
#pragma once

#include <mpi.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "mpi/pmpi/datatypes.hpp"
#include "mpi/pmpi/router.hpp"

namespace upsweep::pmpi {

/// What the drop-in needs to take calls.
struct session {
  datatypes types;
  router routes;
};

/// Null unless the drop-in is taking calls, which holds on all ranks of MPI_COMM_WORLD or on none.
inline session* active = nullptr;

/// Follows the host's MPI_Init. Collective over MPI_COMM_WORLD.
void start() noexcept;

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

/// Calls of each collective: those passed on, and those taken.
inline std::array<std::array<std::atomic<std::uint64_t>, 2>, collectives::all_collectives.size()>
    tally;
inline bool reporting = false;

}  // namespace upsweep::pmpi
