// What the drop-in must know about the MPI library under it.
#pragma once

#include <string>
#include <vector>

namespace upsweep::pmpi {

/// Ends the process with a message if it has loaded an MPI of another family, whose handles
/// mean something else. Needs no MPI_Init, and looks only once.
void require_matching_mpi();

/// Their paths.
std::vector<std::string> loaded_libraries();

}  // namespace upsweep::pmpi
