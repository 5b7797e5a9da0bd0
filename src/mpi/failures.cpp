#include "mpi/failures.hpp"

#include <array>
#include <stdexcept>
#include <string_view>

#include <upsweep/mpi/communicator.hpp>

#include "mpi/agreement.hpp"

namespace upsweep::mpi {

failure_report held_failure::report_of(int failed, MPI_Comm comm) const {
  failure_report report;
  try {
    rethrow_if_any();
  } catch (const std::exception& thrown) {
    report = {thrown.what(), dynamic_cast<const std::invalid_argument*>(&thrown) != nullptr};
  } catch (...) {
    report.text = "an exception of unknown type";
  }
  broadcast_bytes(comm, &report.is_invalid_argument, sizeof(bool), failed);
  broadcast_text(comm, report.text, failed);
  return report;
}

void fail_together(communicator& comm, detail::function_ref<void()> body) {
  held_failure failure;
  failure.guard(body);
  std::array first{failure ? comm.rank() : comm.size()};
  comm.allreduce(first, first, minimum{});
  if (first[0] == comm.size()) return;

  std::string why = failure.report_of(first[0], comm.native()).text;
  failure.rethrow_if_any();
  constexpr std::string_view prefix = "upsweep: ";
  if (why.starts_with(prefix)) why.erase(0, prefix.size());
  throw error("upsweep: rank " + std::to_string(first[0]) + ": " + why);
}

error failure_of(int rank) {
  return error("upsweep: the call failed on rank " + std::to_string(rank) +
               ", or on a rank that it depends on");
}

error disagreement(std::size_t theirs, std::size_t own) {
  const std::string start = "upsweep: the ranks disagree on the call or its ";
  if (theirs == own) return error(start + "root", MPI_ERR_ARG);
  return error(start + "count: " + std::to_string(theirs) + " bytes arrived in place of " +
                   std::to_string(own),
               theirs > own ? MPI_ERR_TRUNCATE : MPI_ERR_COUNT);
}

}  // namespace upsweep::mpi
