/* IceT's communicator over MPI, for libupsweep_icet. */
#ifndef UPSWEEP_ICET_MPI_H
#define UPSWEEP_ICET_MPI_H

#include <mpi.h>

#include "IceT.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Collective: it holds a duplicate of `comm`. MPI_COMM_NULL gives ICET_COMM_NULL. */
IceTCommunicator icetCreateMPICommunicator(MPI_Comm comm);
void icetDestroyMPICommunicator(IceTCommunicator comm);

#ifdef __cplusplus
}
#endif

#endif
