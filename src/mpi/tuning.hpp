// What UPSWEEP_TUNING adds to a communicator.
#pragma once

#include <upsweep/mpi/communicator.hpp>

namespace upsweep::mpi {

/// Collective. Gives `comm` the table in the file that UPSWEEP_TUNING names on its rank 0, if it
/// names one there. If that cannot be read or is wrong, every rank throws std::invalid_argument.
void adopt_tuning(communicator& comm);

}  // namespace upsweep::mpi
