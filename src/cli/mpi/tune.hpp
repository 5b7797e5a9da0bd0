// `upsweep-mpi tune`: measures the algorithms, and writes a tuning file.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <upsweep/mpi/communicator.hpp>

namespace upsweep::cli {

struct tune_options {
  std::string output;
  /// Names of collectives; all of them if empty.
  std::vector<std::string> collectives;
  /// Sizes of communicator. If empty, the job's and the powers of two below it.
  std::vector<int> ranks;
  std::size_t max_bytes = std::size_t{4} << 20;
  /// Spent on each figure.
  double milliseconds = 10;
};

void run_tune(mpi::communicator& world, const tune_options& options);

}  // namespace upsweep::cli
