#include "cli/mpi/command.hpp"

#include <algorithm>
#include <array>
#include <new>
#include <string>
#include <string_view>

#include "cli/io/message.hpp"

namespace upsweep::cli {

void report(const std::exception_ptr& failure, int rank) {
  const std::string where = rank == 0 ? "" : "rank " + std::to_string(rank) + ": ";
  try {
    std::rethrow_exception(failure);
  } catch (const std::bad_alloc&) {
    tell(where + "out of memory");
  } catch (const std::exception& error) {
    constexpr std::string_view prefix = "upsweep: ";  // tell() adds its own
    const std::string text = error.what();
    tell(where + text.substr(text.starts_with(prefix) ? prefix.size() : 0));
  }
}

void broadcast_text(mpi::communicator& comm, std::string& text) {
  std::array length{text.size()};
  comm.broadcast(length);
  text.resize(length[0]);
  comm.broadcast(text);
}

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
  } catch (const std::exception&) {
    if (comm.rank() == 0) report(std::current_exception(), 0);
    throw reported_failure{};
  }
}

}  // namespace upsweep::cli
