#include "compositing/icet/errors.hpp"

#include <cstdio>
#include <cstdlib>
#include <utility>

#include "compositing/icet/context.hpp"
#include "mpi/environment.hpp"

namespace upsweep::icet {
namespace {

IceTEnum pending_code = ICET_NO_ERROR;
IceTBitField pending_level = ICET_DIAG_OFF;

}  // namespace

void raise(const char* call, IceTEnum code, const char* why, IceTBitField level) {
  if (pending_code == ICET_NO_ERROR || level < pending_level) {
    pending_code = code;
    pending_level = level;
  }
  const context* c = current_or_null();
  const IceTBitField shown = c != nullptr ? c->state.diagnostics : ICET_DIAG_FULL;
  const int rank = c != nullptr ? c->rank : 0;
  if ((shown & level) != level || (rank != 0 && (shown & ICET_DIAG_ALL_NODES) == 0)) return;
  std::fprintf(stderr, "upsweep: %s in %s on rank %d: %s\n",
               level == ICET_DIAG_ERRORS ? "error" : "warning", call, rank, why);
}

void stop(const char* call, const char* why) {
  std::fprintf(stderr, "upsweep: libupsweep_icet stops the program, as %s %s\n", call, why);
  if (mpi::mpi_is_running()) MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  std::exit(EXIT_FAILURE);
}

}  // namespace upsweep::icet

IceTEnum icetGetError() { return std::exchange(upsweep::icet::pending_code, ICET_NO_ERROR); }
