#include "cli/mpi/latency.hpp"

#include <algorithm>
#include <array>

namespace upsweep::cli {
namespace {

// A machine's speed drifts within milliseconds, so the entrants take turns in batches this short.
constexpr double batch_seconds = 1e-4;

// Enough that a few disturbed batches do not move the median.
constexpr int fewest_batches = 9;

// A rank that only sends finishes early, and its message for the next barrier would compete for
// a cache line with the one being timed. So it pauses for as long as a short message takes.
constexpr double pause_seconds = 1e-6;

double batch_latency(mpi::communicator& comm, const std::function<void()>& entrant, long calls) {
  std::array spent{0.0};
  for (long i = 0; i < calls; ++i) {
    MPI_Barrier(comm.native());
    const double start = MPI_Wtime();
    entrant();
    const double end = MPI_Wtime();
    spent[0] += end - start;
    while (MPI_Wtime() < end + pause_seconds) continue;
  }
  comm.allreduce(spent, spent, maximum{});
  return spent[0] / static_cast<double>(calls);
}

}  // namespace

std::vector<double> measure_latencies(mpi::communicator& comm,
                                      std::span<const std::function<void()>> entrants,
                                      double seconds_each) {
  double slowest = 0;
  for (const auto& entrant : entrants) {
    entrant();  // the first call makes plans and connections
    const double first = batch_latency(comm, entrant, 1), second = batch_latency(comm, entrant, 1);
    slowest = std::max(slowest, std::min(first, second));
  }
  const double once = slowest + pause_seconds;
  const long calls = std::max(1L, static_cast<long>(batch_seconds / once));
  const int batches = std::max(
      fewest_batches, static_cast<int>(seconds_each / once / static_cast<double>(calls + 1)));

  std::vector<std::vector<double>> samples(entrants.size());
  for (int batch = 0; batch < batches; ++batch) {
    for (std::size_t i = 0; i < entrants.size(); ++i) {
      entrants[i]();  // so that it does not pay for what the entrant before left in the caches
      samples[i].push_back(batch_latency(comm, entrants[i], calls));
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
