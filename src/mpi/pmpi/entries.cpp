// All that libupsweep_pmpi.so exports.
#include <dlfcn.h>
#include <mpi.h>

#include "mpi/pmpi/host.hpp"
#include "mpi/pmpi/session.hpp"

using upsweep::collectives::collective;
using upsweep::pmpi::take;

namespace {

auto next_freer(const char* name) {
  return reinterpret_cast<int (*)(MPI_Comm*)>(dlsym(RTLD_NEXT, name));
}

int free_communicator(MPI_Comm* comm, int (*host)(MPI_Comm*)) {
  using upsweep::pmpi::active;
  return active != nullptr ? active->routes.free(comm, host) : host(comm);
}

}  // namespace

// A macro for each of the five signatures of the collectives that take counts.
// NOLINTBEGIN(bugprone-macro-parentheses): Count is a type

#define UPSWEEP_BROADCAST(name, kind, Count)                                         \
  int name(void* data, Count n, MPI_Datatype type, int root, MPI_Comm comm) {        \
    const auto code = take(collective::kind, {comm, {}, {data, n, type}, {}, root}); \
    return code ? *code : P##name(data, n, type, root, comm);                        \
  }

#define UPSWEEP_COMBINE(name, kind, Count)                                                    \
  int name(const void* in, void* out, Count n, MPI_Datatype type, MPI_Op op, MPI_Comm comm) { \
    const auto code = take(collective::kind, {comm, {in, n, type}, {out, n, type}, op});      \
    return code ? *code : P##name(in, out, n, type, op, comm);                                \
  }

#define UPSWEEP_ROOTED_COMBINE(name, kind, Count)                                              \
  int name(const void* in, void* out, Count n, MPI_Datatype type, MPI_Op op, int root,         \
           MPI_Comm comm) {                                                                    \
    const auto code = take(collective::kind, {comm, {in, n, type}, {out, n, type}, op, root}); \
    return code ? *code : P##name(in, out, n, type, op, root, comm);                           \
  }

#define UPSWEEP_MOVE(name, kind, Count)                                                     \
  int name(const void* in, Count n, MPI_Datatype in_type, void* out, Count m,               \
           MPI_Datatype out_type, MPI_Comm comm) {                                          \
    const auto code = take(collective::kind, {comm, {in, n, in_type}, {out, m, out_type}}); \
    return code ? *code : P##name(in, n, in_type, out, m, out_type, comm);                  \
  }

#define UPSWEEP_ROOTED_MOVE(name, kind, Count)                                          \
  int name(const void* in, Count n, MPI_Datatype in_type, void* out, Count m,           \
           MPI_Datatype out_type, int root, MPI_Comm comm) {                            \
    const auto code =                                                                   \
        take(collective::kind, {comm, {in, n, in_type}, {out, m, out_type}, {}, root}); \
    return code ? *code : P##name(in, n, in_type, out, m, out_type, root, comm);        \
  }

#define UPSWEEP_COLLECTIVES(suffix, Count)                                 \
  UPSWEEP_BROADCAST(MPI_Bcast##suffix, broadcast, Count)                   \
  UPSWEEP_ROOTED_COMBINE(MPI_Reduce##suffix, reduce, Count)                \
  UPSWEEP_COMBINE(MPI_Allreduce##suffix, allreduce, Count)                 \
  UPSWEEP_COMBINE(MPI_Scan##suffix, scan, Count)                           \
  UPSWEEP_COMBINE(MPI_Exscan##suffix, exclusive_scan, Count)               \
  UPSWEEP_COMBINE(MPI_Reduce_scatter_block##suffix, reduce_scatter, Count) \
  UPSWEEP_MOVE(MPI_Allgather##suffix, allgather, Count)                    \
  UPSWEEP_MOVE(MPI_Alltoall##suffix, alltoall, Count)                      \
  UPSWEEP_ROOTED_MOVE(MPI_Scatter##suffix, scatter, Count)                 \
  UPSWEEP_ROOTED_MOVE(MPI_Gather##suffix, gather, Count)
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

int MPI_Init(int* argc, char*** argv) {
  upsweep::pmpi::require_matching_mpi();
  const int code = PMPI_Init(argc, argv);
  if (code == MPI_SUCCESS) upsweep::pmpi::start();
  return code;
}

int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  upsweep::pmpi::require_matching_mpi();
  const int code = PMPI_Init_thread(argc, argv, required, provided);
  if (code == MPI_SUCCESS) upsweep::pmpi::start();
  return code;
}

// The PMPI names too, since Fortran's bindings call those, and no end of a communicator may be
// missed.
int PMPI_Comm_free(MPI_Comm* comm) {
  static const auto host = next_freer("PMPI_Comm_free");
  return free_communicator(comm, host);
}

int PMPI_Comm_disconnect(MPI_Comm* comm) {
  static const auto host = next_freer("PMPI_Comm_disconnect");
  return free_communicator(comm, host);
}

int MPI_Comm_free(MPI_Comm* comm) { return PMPI_Comm_free(comm); }
int MPI_Comm_disconnect(MPI_Comm* comm) { return PMPI_Comm_disconnect(comm); }

int MPI_Barrier(MPI_Comm comm) {
  const auto code = take(collective::barrier, {comm});
  return code ? *code : PMPI_Barrier(comm);
}

UPSWEEP_COLLECTIVES(, int)

// One rank may call MPI_Bcast where another calls MPI_Bcast_c, so both must go the same way.
#if MPI_VERSION >= 4
UPSWEEP_COLLECTIVES(_c, MPI_Count)
#endif

}  // extern "C"
