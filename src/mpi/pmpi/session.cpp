#include "mpi/pmpi/session.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string>
#include <utility>
#include <vector>

#include "mpi/agreement.hpp"
#include "mpi/environment.hpp"
#include "mpi/pmpi/host.hpp"
#include "mpi/pmpi/linkage.hpp"

namespace upsweep::pmpi {
namespace {

/// Null until the start. Never destroyed, since MPI may end as the process exits.
std::string* report_heading = nullptr;

bool on_any_rank(bool holds) { return mpi::on_any_rank(MPI_COMM_WORLD, holds); }

/// Returns whether any node now has a window, and whether any node of several ranks has none.
std::pair<bool, bool> open_node_arenas() {
  MPI_Comm node = MPI_COMM_NULL;
  mpi::throw_on_error(
      MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node),
      "MPI_Comm_split_type");
  MPI_Comm_set_errhandler(node, MPI_ERRORS_RETURN);
  const bool needed = mpi::size_of(node) > 1, opened = needed && mpi::shared::open_arena(node);
  MPI_Comm_free(&node);
  return {on_any_rank(opened), on_any_rank(needed && !opened)};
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

/// The lowest rank that has a tool which is left out says so. Returns this rank's first, or "".
std::string meet_tools(bool is_under_tool) {
  const std::vector<tool> tools = find_tools();
  serves_every_caller = on_any_rank(is_under_tool || !tools.empty());
  if (!serves_every_caller) return "";
  const auto blind = std::ranges::find(tools, false, &tool::sees_taken_calls);
  if (mpi::first_rank_where(MPI_COMM_WORLD, blind != tools.end()) == mpi::rank_in(MPI_COMM_WORLD)) {
    std::fprintf(stderr,
                 "upsweep: the profiling library %s will not see the collectives that upsweep "
                 "takes, as it does not call MPI by its PMPI names. Load it ahead of "
                 "libupsweep_pmpi.so.\n",
                 blind->path.c_str());
  }
  return tools.empty() ? "" : tools.front().path;
}

/// A tool may go straight to the host even in MPI_Init, and then this is the first chance to say
/// so.
[[gnu::destructor]] void notice_bypass() {
  int has_run = 0;
  if (report_heading != nullptr || PMPI_Initialized(&has_run) != MPI_SUCCESS || has_run == 0)
    return;
  for (const tool& each : find_tools()) {
    std::fprintf(stderr,
                 "upsweep: took no calls, as MPI_Init never reached it. The profiling library %s "
                 "may call MPI directly.\n",
                 each.path.c_str());
  }
}

int finish(MPI_Comm, int, void*, void*) {
  delete std::exchange(active, nullptr);
  if (reporting) print_report(*report_heading);
  return MPI_SUCCESS;
}

}  // namespace

void start(bool is_under_tool) noexcept try {
  std::string& summary = *(report_heading = new std::string);
  reporting = on_any_rank(mpi::is_set("UPSWEEP_REPORT"));
  if (stands_aside()) {
    summary = "stood aside, as a buffer may be in a GPU's memory";
  } else {
    // Made now, so that a bad setting stops the program before it has done any work.
    mpi::route_settings settings{.table = mpi::tuned_table(MPI_COMM_WORLD), .has_host = true};
    settings.checks = on_any_rank(mpi::is_set("UPSWEEP_CHECK"));
    const auto [shares, some_lack] =
        on_any_rank(!mpi::shared::allowed()) ? std::pair(false, true) : open_node_arenas();
    settings.shares = shares;
    summary = !shares     ? "no shared memory"
              : some_lack ? "shared memory within only some nodes"
                          : "shared memory within nodes";
    active = new session{{}, router(std::move(settings))};
    const bool is_unhooked = mpi::is_set("UPSWEEP_NO_PROGRESS_HOOK") || !stepper::is_possible();
    if (!on_any_rank(is_unhooked)) active->stepped.emplace();
  }
  if (const std::string path = meet_tools(is_under_tool); !path.empty())
    summary += "; under " + path;
  // The program's own callbacks may still call collectives, and the windows outlast this one.
  mpi::at_finalize(finish);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

}  // namespace upsweep::pmpi
