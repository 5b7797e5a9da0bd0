// What an IceTCommunicator points to.
#pragma once

#include <IceTMPI.h>

namespace upsweep::icet {

/// Stops the program unless icetCreateMPICommunicator made `comm`.
MPI_Comm native_of(IceTCommunicator comm, const char* call);

}  // namespace upsweep::icet
