#include "cli/mpi/latency.hpp"

#include <algorithm>
#include <array>

namespace upsweep::cli {
namespace {

// Enough that a few disturbed batches do not move the median.
constexpr int batches = 9;

double batch_latency(mpi::communicator& comm, const std::function<void()>& entrant, long calls) {
  std::array spent{0.0};
  for (long i = 0; i < calls; ++i) {
    MPI_Barrier(comm.native());
    const double start = MPI_Wtime();
    entrant();
    spent[0] += MPI_Wtime() - start;
  }
  comm.allreduce(spent, spent, maximum{});
  return spent[0] / static_cast<double>(calls);
}

}  // namespace

std::vector<double> measure_latencies(mpi::communicator& comm,
                                      std::span<const std::function<void()>> entrants,
                                      double seconds_each) {
  // The barrier is not timed, but it takes time: about this much at the least.
  constexpr double barrier_seconds = 3e-7;
  std::vector<long> calls;
  for (const auto& entrant : entrants) {
    batch_latency(comm, entrant, 1);  // the first call makes plans and connections
    const double once = batch_latency(comm, entrant, 2) + barrier_seconds;
    calls.push_back(std::max(1L, static_cast<long>(seconds_each / batches / once)));
  }
  std::vector<std::array<double, batches>> samples(entrants.size());
  for (int batch = 0; batch < batches; ++batch) {
    for (std::size_t i = 0; i < entrants.size(); ++i) {
      entrants[i]();  // so that it does not pay for what the entrant before left in the caches
      samples[i][batch] = batch_latency(comm, entrants[i], calls[i]);
    }
  }
  std::vector<double> medians;
  for (auto& times : samples) {
    std::ranges::sort(times);
    medians.push_back(times[batches / 2]);
  }
  return medians;
}

}  // namespace upsweep::cli
