// SimGrid's models find out which ranks share a node with two ring allgathers, which on 1,024 ranks
// take minutes to simulate. This library is preloaded, so that it can put Bruck's algorithm in the
// ring's place while the clock is not being read. No figure depends on it.
#include <dlfcn.h>

#include "experiments.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): SimGrid's names
namespace simgrid::smpi {

int allgather__bruck(const void*, int, MPI_Datatype, void*, int, MPI_Datatype, MPI_Comm);

int allgather__ring(const void* in, int in_count, MPI_Datatype in_type, void* out, int out_count,
                    MPI_Datatype out_type, MPI_Comm comm) {
  static const auto ring = reinterpret_cast<decltype(&allgather__bruck)>(
      dlsym(RTLD_NEXT, "_ZN7simgrid4smpi15allgather__ringEPKviPNS0_8DatatypeEPviS4_PNS0_4CommE"));
  const auto method = upsweep::simulation::timing ? ring : allgather__bruck;
  return method(in, in_count, in_type, out, out_count, out_type, comm);
}

}  // namespace simgrid::smpi
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
