// Parallel image compositing over MPI. Link upsweep::mpi.
#pragma once

#include <upsweep/compositing/compositor.hpp>
#include <upsweep/compositing/pixels.hpp>
#include <upsweep/mpi.hpp>
