#include "compositing/icet/report.hpp"

#include <algorithm>
#include <cstdio>

#include "mpi/environment.hpp"

namespace upsweep::icet {
namespace {

usage so_far;

int print_report(MPI_Comm, int, void*, void*) {
  std::fprintf(stderr,
               "upsweep: composited %ld frame%s on %d rank%s in %.4f s, of %.4f s with drawing; "
               "%.0f bytes sent\n",
               so_far.frames, so_far.frames == 1 ? "" : "s", so_far.ranks,
               so_far.ranks == 1 ? "" : "s", so_far.compositing_seconds, so_far.frame_seconds,
               so_far.bytes_sent);
  return MPI_SUCCESS;
}

}  // namespace

bool wants_report() {
  static const bool wanted = mpi::is_set("UPSWEEP_REPORT");
  return wanted;
}

void add_to_report(const usage& more) {
  if (so_far.ranks == 0) mpi::at_finalize(print_report);
  so_far.ranks = std::max(so_far.ranks, more.ranks);
  so_far.frames += more.frames;
  so_far.compositing_seconds += more.compositing_seconds;
  so_far.frame_seconds += more.frame_seconds;
  so_far.bytes_sent += more.bytes_sent;
}

}  // namespace upsweep::icet
