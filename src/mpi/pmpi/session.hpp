// The drop-in's life, from MPI_Init to MPI_Finalize: its start and its calls.
#pragma once

#include <mpi.h>

#include <optional>

#include "mpi/pmpi/carrier.hpp"
#include "mpi/pmpi/datatypes.hpp"
#include "mpi/pmpi/report.hpp"
#include "mpi/pmpi/router.hpp"
#include "mpi/pmpi/stepper.hpp"

namespace upsweep::pmpi {

/// What the drop-in needs to take calls.
struct session {
  datatypes types;
  router routes;
  carrier carried{};
  /// On all ranks or on none.
  std::optional<stepper> stepped{};
};

/// Null unless the drop-in is taking calls, which holds on all ranks of MPI_COMM_WORLD or on none.
inline session* active = nullptr;

/// Follows the host's MPI_Init. Collective over MPI_COMM_WORLD. `is_under_tool` says that the call
/// came by its PMPI name from a caller that find_tools() may not find.
void start(bool is_under_tool) noexcept;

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

/// Unless the call is taken the host is to run it: then that holds on every rank, or the host will
/// refuse the arguments.
struct verdict {
  outcome how = outcome::taken;
  /// Of a call that was taken. The error handler is still to be called.
  int code = MPI_SUCCESS;
};

verdict take(collectives::collective kind, const arguments& call);

/// These two use no count of `call.send`. A reduce-scatter has one for each rank.
verdict take_iallreduce(const arguments& call, MPI_Request* request);
template <class Count>
verdict take_reduce_scatter(const arguments& call, const Count* counts);

[[noreturn]] void refuse_null();

/// The error code for the exception that is being handled.
int explain_failure(MPI_Comm comm);

/// Gives the outcome of `run(attachment)`, if `comm` has a route.
template <class Run>
[[gnu::always_inline]] inline verdict on_route(MPI_Comm comm, Run run) {
  if (active == nullptr) return {outcome::stood_aside};
  try {
    attachment* found = active->routes.find(comm);
    if (found == nullptr) return {comm == MPI_COMM_SELF ? outcome::one_rank : outcome::invalid};
    return {found->route ? run(*found) : found->why_none};
  } catch (...) {
    return {outcome::taken, explain_failure(comm)};
  }
}

/// Throws if `base` cannot hold elements of `type`.
[[gnu::always_inline]] inline void require_address(const void* base, const type_map& type) {
  if (base == nullptr && type.shape != type_map::form::general) refuse_null();
}

}  // namespace upsweep::pmpi
