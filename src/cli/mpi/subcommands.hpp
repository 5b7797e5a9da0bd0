// The subcommands of upsweep-mpi, and their options. Each is defined in a file of its name.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <upsweep/mpi/communicator.hpp>

#include "cli/scan/command.hpp"

namespace upsweep::cli {

/// Writes the file that `upsweep scan` would. Each rank reads its part twice, a block at a time.
void run_file_scan(mpi::communicator& world, const scan_options& options);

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

/// Prints latency by message size, beside the host MPI's.
void run_bench(mpi::communicator& world, const bench_options& options);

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

/// Measures the algorithms, and writes a tuning file.
void run_tune(mpi::communicator& world, const tune_options& options);

struct composite_options {
  std::vector<std::string> layers;  // the nearest first
  std::string output;
  std::string background;  // RRGGBB or RRGGBBAA, or empty
  std::string schedule = "auto";
};

/// Lays PNG files over each other.
void run_composite(mpi::communicator& world, const composite_options& options);

}  // namespace upsweep::cli
