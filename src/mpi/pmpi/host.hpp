// What the drop-in must know about the MPI library under it.
#pragma once

#include <string>
#include <vector>

namespace upsweep::pmpi {

/// Ends the process with a message if it has loaded an MPI of another family, whose handles
/// mean something else. Needs no MPI_Init, and looks only once.
void require_matching_mpi();

/// Why this process may give MPI device memory, as in "a CUDA GPU, and ...". Empty if it has no
/// GPU, or its MPI is known to take none of that GPU's memory. Needs MPI_Init.
std::string doubt_about_buffers();

/// Their paths.
std::vector<std::string> loaded_libraries();

}  // namespace upsweep::pmpi
