#include "mpi/pmpi/host.hpp"

#include <dlfcn.h>
#include <link.h>
#include <mpi.h>

#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace upsweep::pmpi {
namespace {

constexpr std::string_view standard_abi = "the MPI standard ABI", open_mpi = "Open MPI",
                           mpich = "MPICH";

#if defined(MPI_ABI_VERSION) && MPI_ABI_VERSION > 0
constexpr std::string_view built_for = standard_abi;
#elif defined(OPEN_MPI)
constexpr std::string_view built_for = open_mpi;
#else
constexpr std::string_view built_for = mpich;
#endif

struct implementation {
  std::string_view family;
  std::string path;
};

/// The file that defines `symbol` for `library`, or "".
std::string home_of(void* library, const char* symbol) {
  Dl_info found{};
  const void* address = dlsym(library, symbol);
  return address != nullptr && dladdr(address, &found) != 0 ? found.dli_fname : "";
}

/// A tool may define PMPI_Init too, so each family is known by a mark of its ABI. The standard's is
/// the library's name.
std::optional<implementation> mpi_of(void* library) {
  const std::string entry = home_of(library, "PMPI_Init");
  if (entry.empty()) return std::nullopt;
  if (entry.substr(entry.rfind('/') + 1).starts_with("libmpi_abi")) return {{standard_abi, entry}};
  for (const auto& [family, mark] :
       {std::pair{open_mpi, "ompi_mpi_comm_world"}, std::pair{mpich, "MPIR_Dup_fn"}}) {
    if (std::string home = home_of(library, mark); !home.empty())
      return {{family, std::move(home)}};
  }
  return std::nullopt;
}

// Every library is asked, since Python, for one, keeps its MPI out of the global scope.
bool check_libraries() {
  for (const std::string& path : loaded_libraries()) {
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    const std::optional<implementation> mpi = mpi_of(library);
    dlclose(library);
    if (!mpi || mpi->family == built_for) continue;
    std::fprintf(stderr,
                 "upsweep: libupsweep_pmpi.so was built for %s, but this program uses %s (%s). "
                 "Build upsweep with -DMPI_CXX_COMPILER set to that MPI's %s.\n",
                 std::string(built_for).c_str(), std::string(mpi->family).c_str(),
                 mpi->path.c_str(), mpi->family == standard_abi ? "mpicxx_abi" : "mpicxx");
    std::exit(EXIT_FAILURE);
  }
  return true;
}

}  // namespace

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

void require_matching_mpi() { [[maybe_unused]] static const bool matches = check_libraries(); }

}  // namespace upsweep::pmpi
