// The drop-in's life, from MPI_Init to MPI_Finalize, and its report.
#pragma once

#include <mpi.h>

#include <array>
#include <atomic>
#include <cstdint>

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

/// Calls of each collective: those passed on, and those taken.
inline std::array<std::array<std::atomic<std::uint64_t>, 2>, collectives::all_collectives.size()>
    tally;
inline bool reporting = false;

inline void count_call(mpi::collective kind, bool taken) {
  if (reporting) tally[static_cast<int>(kind)][taken].fetch_add(1, std::memory_order_relaxed);
}

}  // namespace upsweep::pmpi
