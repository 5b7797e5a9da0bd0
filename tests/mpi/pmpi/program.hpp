// For tests of the drop-in, in a program that links only MPI. MPI_X is the drop-in's; PMPI_X is
// the host's. Use EXPECT, not ASSERT: a rank that returns early leaves the others waiting.
#pragma once

#include <gtest/gtest.h>
#include <mpi.h>

namespace upsweep::test {

inline int rank_in(MPI_Comm comm = MPI_COMM_WORLD) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

inline int size_of(MPI_Comm comm = MPI_COMM_WORLD) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  return size;
}

inline MPI_Comm copy_of(MPI_Comm comm = MPI_COMM_WORLD) {
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(comm, &copy);
  return copy;
}

/// The type that `constructor` makes, committed.
template <class Constructor, class... Arguments>
MPI_Datatype type_from(Constructor constructor, Arguments... arguments) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  constructor(arguments..., &type);
  MPI_Type_commit(&type);
  return type;
}

}  // namespace upsweep::test
