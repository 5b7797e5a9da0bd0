// For tests of the drop-in, in a program that links only MPI. MPI_X is the drop-in's; PMPI_X is
// the host's. Use EXPECT, not ASSERT: a rank that returns early leaves the others waiting.
#pragma once

#include <gtest/gtest.h>
#include <mpi.h>

#include <functional>
#include <vector>

#include <upsweep/collectives/grouping.hpp>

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

/// Sums of these round.
inline float term(int rank, int i) { return 1.0f / static_cast<float>(3 + 7 * rank + i % 101); }

inline std::vector<float> terms(int n) {
  std::vector<float> values(n);
  for (int i = 0, rank = rank_in(); i < n; ++i) values[i] = term(rank, i);
  return values;
}

inline float grouped_sum(int first, int last, int i, bool as_scan) {
  if (last - first == 1) return term(first, i);
  const int split = as_scan ? collectives::scan_split(first, last)
                            : collectives::reduction_split(size_of(), first, last);
  return grouped_sum(first, split, i, as_scan) + grouped_sum(split, last, i, as_scan);
}

/// Calls `body` on communicators that return their errors: a new one, and one that is old enough
/// for a duplicate. Then the same with all shared memory taken.
inline void on_every_route(const std::function<void(MPI_Comm)>& body) {
  std::vector<MPI_Comm> held;
  for (const std::size_t others : {0, 40}) {
    while (held.size() < others) MPI_Barrier(held.emplace_back(copy_of()));
    for (const int age : {0, 17}) {
      SCOPED_TRACE(testing::Message() << "beside " << others << ", after " << age << " calls");
      MPI_Comm comm = copy_of();
      MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
      for (int call = 0; call < age; ++call) MPI_Barrier(comm);
      body(comm);
      MPI_Comm_free(&comm);
    }
  }
  for (MPI_Comm& comm : held) MPI_Comm_free(&comm);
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
