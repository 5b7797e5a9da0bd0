// Times collective calls against each other.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include <upsweep/mpi/communicator.hpp>

namespace upsweep::cli {

/// The seconds that one call of each of `entrants` takes, the same on every rank. Each call is
/// timed alone after a barrier, so that calls do not overlap. A batch counts as the mean of its
/// slowest rank; the entrants' batches take turns, and the result is the median batch. Takes about
/// `seconds_each` for each entrant, or twenty calls if those take longer.
std::vector<double> measure_latencies(mpi::communicator& comm,
                                      std::span<const std::function<void()>> entrants,
                                      double seconds_each);

}  // namespace upsweep::cli
