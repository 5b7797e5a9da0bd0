// `upsweep-mpi scan`.
#pragma once

#include <upsweep/mpi/communicator.hpp>

#include "cli/scan/command.hpp"

namespace upsweep::cli {

/// Writes the file that `upsweep scan` would. Each rank reads its part twice, a block at a time.
void run_file_scan(mpi::communicator& world, const scan_options& options);

}  // namespace upsweep::cli
