// `upsweep info`.
#pragma once

namespace upsweep::cli {

/// Prints the version, and the instruction set and threads that a scan would use.
void run_info();

}  // namespace upsweep::cli
