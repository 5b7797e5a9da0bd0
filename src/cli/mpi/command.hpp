// What the subcommands of upsweep-mpi share.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <upsweep/mpi/communicator.hpp>

namespace upsweep::cli {

/// A failure that every rank knows of and that has been reported, so all can leave in good order.
/// Any other exception is reported by its rank, which then aborts the job.
struct reported_failure {};

/// Runs `body`, which must leave no rank waiting for one that throws. If it throws on any rank,
/// the first such message is printed once, and every rank throws reported_failure.
void on_all_ranks(mpi::communicator& comm, const std::function<void()>& body);

/// All of them if `names` is empty. Throws std::invalid_argument for an unknown one.
std::vector<collectives::collective> collectives_named(const std::vector<std::string>& names);

/// Such as "Open MPI v4.1.4".
std::string host_mpi_name();

}  // namespace upsweep::cli
