// A profiling library that counts calls. It reaches MPI by the PMPI names, as mpiP and Score-P do,
// or through dlsym: in the next library with LOOKS_UP_NEXT, and in the host with LOOKS_UP_HOST.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#if defined(LOOKS_UP_NEXT)
#define BELOW(name) ((__typeof__(&MPI_##name))dlsym(RTLD_NEXT, "MPI_" #name))
#elif defined(LOOKS_UP_HOST)
static void* host(void) {
  Dl_info found;
  dladdr((void*)PMPI_Comm_rank, &found);
  return dlopen(found.dli_fname, RTLD_LAZY);
}
#define BELOW(name) ((__typeof__(&MPI_##name))dlsym(host(), "MPI_" #name))
#else
#define BELOW(name) PMPI_##name
#endif

static int is_ready, scans, gathers, waits, strays;

int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  const int code = BELOW(Init_thread)(argc, argv, required, provided);
  is_ready = 1;
  return code;
}

int MPI_Comm_rank(MPI_Comm comm, int* rank) {
  if (!is_ready) abort();
  return PMPI_Comm_rank(comm, rank);
}

// With optimisation these end in tail calls.

int MPI_Scan(const void* in, void* out, int n, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  ++scans;
  return BELOW(Scan)(in, out, n, type, op, comm);
}

int MPI_Allgatherv(const void* in, int n, MPI_Datatype in_type, void* out, const int* counts,
                   const int* places, MPI_Datatype out_type, MPI_Comm comm) {
  ++gathers;
  return BELOW(Allgatherv)(in, n, in_type, out, counts, places, out_type, comm);
}

int MPI_Waitall(int count, MPI_Request* requests, MPI_Status* statuses) {
  ++waits;
  return BELOW(Waitall)(count, requests, statuses);
}

// The program makes no such call, and upsweep does.
int MPI_Comm_group(MPI_Comm comm, MPI_Group* group) {
  ++strays;
  return BELOW(Comm_group)(comm, group);
}

int MPI_Finalize(void) {
  printf("tool: %d scans, %d gathers, %d waits, %d strays\n", scans, gathers, waits, strays);
  fflush(stdout);
  return BELOW(Finalize)();
}
