// What the drop-in must know about the MPI library under it.
#pragma once

namespace upsweep::pmpi {

/// Ends the process with a message if it has loaded an MPI of the other family, whose handles
/// mean something else. Needs no MPI_Init.
void require_matching_mpi();

/// Whether the host accepts buffers in device memory. Needs MPI_Init.
bool host_takes_device_memory();

/// Whether the environment variable is set, to anything but "" or "0".
bool is_set(const char* variable);

}  // namespace upsweep::pmpi
