// What runs on each simulated rank. All ranks live in one process, and share its static variables.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include <upsweep/mpi/communicator.hpp>

namespace upsweep::simulation {

/// One figure to find. `entrant` is a model ("mpich" or "ompi", perhaps after "two-level-"),
/// "auto", "exact" for the same on an exact operator, or one of upsweep's algorithms or compositing
/// schedules.
struct trial {
  std::string work;
  std::size_t bytes = 0;
  std::string entrant;
};

struct outcome {
  double seconds = 0;
  /// What upsweep chose.
  std::string choice;
};

/// The simulated time from the instant when all ranks start `body` to that when the last ends it.
double simulated_seconds(const std::function<void()>& body);

/// Whether the ranks are inside that.
inline bool timing = false;

/// Each throws if a result is wrong.
outcome try_collective(mpi::communicator& world, const trial& wanted);
outcome try_split_scan(mpi::communicator& world, const trial& wanted);
outcome try_compositing(mpi::communicator& world, const trial& wanted);

/// SimGrid's own scan is neither library's, so these send the messages of their defaults.
struct scan_arguments {
  const float* in;
  float* out;
  int count;
  bool exclusive;
  MPI_Op op;
  MPI_Comm comm = MPI_COMM_WORLD;
};
void scan_as_open_mpi(const scan_arguments& call);
void scan_as_mpich(const scan_arguments& call);

/// The model of a two-level host. Its temporary arrays are folded unless the call `carries_values`.
void call_in_two_levels(collectives::collective kind, const float* in, float* out, int n, MPI_Op op,
                        bool carries_values);

/// The most bytes that a rank's array may have.
inline constexpr std::size_t folded_bytes = std::size_t{64} << 20;

/// One of six arrays that all ranks share, and whose contents SimGrid does not move.
float* folded_array(int index);

}  // namespace upsweep::simulation
