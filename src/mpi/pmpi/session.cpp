#include "mpi/pmpi/session.hpp"

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string>
#include <utility>

#include "mpi/agreement.hpp"
#include "mpi/environment.hpp"
#include "mpi/pmpi/host.hpp"

namespace upsweep::pmpi {
namespace {

// In the order of the enumerators.
constexpr std::array entry_names{"MPI_Barrier",   "MPI_Bcast",     "MPI_Reduce",
                                 "MPI_Allreduce", "MPI_Allgather", "MPI_Alltoall",
                                 "MPI_Scatter",   "MPI_Gather",    "MPI_Reduce_scatter_block",
                                 "MPI_Scan",      "MPI_Exscan"};
static_assert(entry_names.size() == collectives::all_collectives.size());

const char* summary = "";

bool on_any_rank(bool holds) { return mpi::on_any_rank(MPI_COMM_WORLD, holds); }

/// Returns whether this rank's node now has a window.
bool open_node_arena() {
  MPI_Comm node = MPI_COMM_NULL;
  mpi::throw_on_error(
      MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node),
      "MPI_Comm_split_type");
  MPI_Comm_set_errhandler(node, MPI_ERRORS_RETURN);
  const bool opened = mpi::size_of(node) > 1 && mpi::shared::open_arena(node);
  MPI_Comm_free(&node);
  return opened;
}

/// The lowest rank that may be given device memory says why.
bool stands_aside() {
  const std::string doubt = mpi::is_set("UPSWEEP_HOST_BUFFERS") ? "" : doubt_about_buffers();
  const int first = mpi::first_rank_where(MPI_COMM_WORLD, !doubt.empty());
  if (first == mpi::rank_in(MPI_COMM_WORLD)) {
    std::fprintf(stderr,
                 "upsweep: standing aside, as rank %d has %s. If no collective is given device "
                 "memory, set UPSWEEP_HOST_BUFFERS=1.\n",
                 first, doubt.c_str());
  }
  return first >= 0;
}

void print_report() {
  constexpr int kinds = entry_names.size();
  std::uint64_t own[kinds][2] = {}, all[kinds][2] = {};
  for (int k = 0; k < kinds; ++k) {
    for (const int taken : {0, 1}) own[k][taken] = tally[k][taken];
  }
  PMPI_Reduce(own, all, 2 * kinds, MPI_UINT64_T, MPI_SUM, 0, MPI_COMM_WORLD);
  if (mpi::rank_in(MPI_COMM_WORLD) != 0) return;
  const int size = mpi::size_of(MPI_COMM_WORLD);
  std::fprintf(stderr, "upsweep: calls summed over %d rank%s; %s\nupsweep: %-24s %12s %12s\n", size,
               size == 1 ? "" : "s", summary, "", "taken", "passed on");
  for (int k = 0; k < kinds; ++k) {
    std::fprintf(stderr, "upsweep: %-24s %12" PRIu64 " %12" PRIu64 "\n", entry_names[k], all[k][1],
                 all[k][0]);
  }
}

int finish(MPI_Comm, int, void*, void*) {
  delete std::exchange(active, nullptr);
  if (reporting) print_report();
  return MPI_SUCCESS;
}

}  // namespace

void start() noexcept try {
  reporting = on_any_rank(mpi::is_set("UPSWEEP_REPORT"));
  if (stands_aside()) {
    summary = "stood aside, as a buffer may be in a GPU's memory";
  } else {
    // Made now, so that a bad setting stops the program before it has done any work.
    mpi::route_settings settings{.table = mpi::tuned_table(MPI_COMM_WORLD), .has_host = true};
    settings.checks = on_any_rank(mpi::is_set("UPSWEEP_CHECK"));
    settings.shares = !on_any_rank(!mpi::shared::allowed()) && on_any_rank(open_node_arena());
    summary = settings.shares ? "shared memory within nodes" : "no shared memory";
    active = new session{{}, router(std::move(settings))};
  }
  // The program's own callbacks may still call collectives, and the windows outlast this one.
  mpi::at_finalize(finish);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

}  // namespace upsweep::pmpi
