#include "cli/mpi/command.hpp"

#include <algorithm>
#include <string>

#include "cli/io/message.hpp"

namespace upsweep::cli {

std::vector<collectives::collective> collectives_named(const std::vector<std::string>& names) {
  using collectives::all_collectives;
  if (names.empty()) return {all_collectives.begin(), all_collectives.end()};
  std::vector<collectives::collective> kinds(names.size());
  std::ranges::transform(names, kinds.begin(), collectives::find_collective);
  return kinds;
}

std::string host_mpi_name() {
  char version[MPI_MAX_LIBRARY_VERSION_STRING] = {};
  int length = 0;
  MPI_Get_library_version(version, &length);
  const std::string text = version;
  return text.substr(0, text.find_first_of(",\n"));
}

void on_all_ranks(mpi::communicator& comm, const std::function<void()>& body) {
  try {
    mpi::fail_together(comm, body);
  } catch (const std::exception& error) {
    if (comm.rank() == 0) report(error);
    throw reported_failure{};
  }
}

}  // namespace upsweep::cli
