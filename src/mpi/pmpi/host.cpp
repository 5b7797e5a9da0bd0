#include "mpi/pmpi/host.hpp"

#include <dlfcn.h>
#include <link.h>
#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

namespace upsweep::pmpi {
namespace {

#if defined(OPEN_MPI)
constexpr bool built_for_open_mpi = true;
#else
constexpr bool built_for_open_mpi = false;
#endif

const char* family(bool open_mpi) { return open_mpi ? "Open MPI" : "MPICH"; }

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  const auto add = [](dl_phdr_info* library, std::size_t, void* list) {
    if (*library->dlpi_name != '\0') {
      static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name);
    }
    return 0;
  };
  dl_iterate_phdr(add, &paths);
  return paths;
}

}  // namespace

// Every library is asked, since Python, for one, keeps its MPI out of the global scope.
void require_matching_mpi() {
  for (const std::string& path : loaded_libraries()) {
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    Dl_info mpi{};
    const void* entry = dlsym(library, "PMPI_Init");
    const bool is_open_mpi = dlsym(library, "ompi_mpi_comm_world") != nullptr;
    if (entry != nullptr && is_open_mpi != built_for_open_mpi && dladdr(entry, &mpi) != 0) {
      std::fprintf(stderr,
                   "upsweep: libupsweep_pmpi.so was built for %s, but this program uses %s (%s). "
                   "Build upsweep with -DMPI_CXX_COMPILER set to that MPI's mpicxx.\n",
                   family(built_for_open_mpi), family(is_open_mpi), mpi.dli_fname);
      std::exit(EXIT_FAILURE);
    }
    dlclose(library);
  }
}

bool host_takes_device_memory() {
  constexpr std::array queries{"MPIX_Query_cuda_support", "MPIX_Query_rocm_support",
                               "MPIX_Query_hip_support", "MPIX_Query_ze_support"};
  // Cray MPICH, MVAPICH and Intel MPI have switches of their own.
  constexpr std::array switches{"MPICH_GPU_SUPPORT_ENABLED", "MV2_USE_CUDA", "MV2_USE_ROCM",
                                "MVP_USE_CUDA", "I_MPI_OFFLOAD"};
  const auto says_yes = [](const char* name) {
    const auto query = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, name));
    return query != nullptr && query() != 0;
  };
  return std::ranges::any_of(queries, says_yes) || std::ranges::any_of(switches, is_set);
}

bool is_set(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0' && std::string_view(value) != "0";
}

}  // namespace upsweep::pmpi
