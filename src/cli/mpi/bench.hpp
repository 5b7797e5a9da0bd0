// `upsweep-mpi bench`: latency by message size, beside the host MPI's.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <upsweep/mpi/communicator.hpp>

namespace upsweep::cli {

struct bench_options {
  /// Names of collectives; all of them if empty.
  std::vector<std::string> collectives;
  /// Names of algorithms, "auto" for the table's choice, or "all".
  std::vector<std::string> algorithms{"auto"};
  /// For algorithms given by name; 0 for the table's.
  std::vector<std::size_t> segment_bytes{0}, message_bytes{0};
  std::size_t min_bytes = 8, max_bytes = std::size_t{16} << 20;
  /// Spent on each figure.
  double milliseconds = 30;
};

void run_bench(mpi::communicator& world, const bench_options& options);

}  // namespace upsweep::cli
