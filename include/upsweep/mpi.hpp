// The collectives and the distributed scan. Link upsweep::mpi.
#pragma once

#include <upsweep/mpi/communicator.hpp>
#include <upsweep/mpi/scan.hpp>
#include <upsweep/upsweep.hpp>
