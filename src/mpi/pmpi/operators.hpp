// MPI's operators as combiners, which work on packed elements.
#pragma once

#include <mpi.h>

#include <array>
#include <vector>

#include <upsweep/collectives/combiner.hpp>

namespace upsweep::pmpi {

using collectives::combiner;

/// The predefined operators. Those from MPI_REPLACE on are not for collectives.
inline const std::array<MPI_Op, 16> predefined_ops{
    MPI_SUM, MPI_MAX,  MPI_MIN,    MPI_PROD,   MPI_LAND,    MPI_LOR,   MPI_LXOR,    MPI_BAND,
    MPI_BOR, MPI_BXOR, MPI_MAXLOC, MPI_MINLOC, MPI_REPLACE, MPI_NO_OP, MPI_OP_NULL, MPI_Op{}};

/// By position in predefined_ops. One has no function where the standard does not allow it.
using combiners = std::array<combiner, predefined_ops.size()>;

struct predefined_type {
  MPI_Datatype handle;
  std::size_t size;
  combiners ops;
};

/// The types that upsweep has operators for, the commonest first.
std::vector<predefined_type> predefined_types();

}  // namespace upsweep::pmpi
