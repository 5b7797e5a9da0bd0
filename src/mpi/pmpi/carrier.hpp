// An allreduce in the fixed grouping, carried by the host's MPI_Iallreduce in a grouping of its
// own.
//
// The host combines runs of neighbouring ranks. A run's partial result is the list of the largest
// whole subtrees of the fixed grouping within it, at most 2 log p of them. Joining two lists, and
// combining siblings, is exactly associative, so the host may group the runs as it likes.
// That costs 2 log p times the host's bytes. With an exact operator or two ranks it costs none.
#pragma once

#include <mpi.h>

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "mpi/job.hpp"
#include "mpi/pmpi/iallreduce.hpp"

namespace upsweep::pmpi {

/// One at a time may exist.
class carrier {
 public:
  carrier();
  ~carrier();
  carrier(const carrier&) = delete;
  carrier& operator=(const carrier&) = delete;

  /// Borrows the job's arrays and operator.
  std::unique_ptr<transfer> start(const mpi::job& work, MPI_Comm comm, int rank, int size,
                                  MPI_Request* request);

 private:
  class carried;

  /// Each call has a datatype to itself, by which the operator's function finds it.
  struct vehicle {
    std::size_t bytes;
    MPI_Datatype type;
  };

  vehicle hire(std::size_t bytes, carried& load);
  void give_back(vehicle used);
  static void combine(void* left, void* right, int* count, MPI_Datatype* type);

  static inline carrier* instance = nullptr;
  MPI_Op in_order_ = MPI_OP_NULL, in_any_order_ = MPI_OP_NULL;
  std::mutex lock_;
  std::map<MPI_Datatype, carried*> loads_;
  std::vector<vehicle> idle_;
};

}  // namespace upsweep::pmpi
