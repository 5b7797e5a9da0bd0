// MPI_Iallreduce with the bits of MPI_Allreduce. Its start may wait for nobody, and it must go on
// while a rank is in any other MPI call. So the host's progress drives it, in one of two ways:
// stepper.hpp runs a schedule where the host has a hook for that, and carrier.hpp works anywhere.
#pragma once

#include <mpi.h>

#include <atomic>
#include <cstdint>
#include <memory>

namespace upsweep::pmpi {

/// An allreduce of packed arrays that has been started.
class transfer {
 public:
  transfer() = default;
  virtual ~transfer() = default;
  transfer(const transfer&) = delete;
  transfer& operator=(const transfer&) = delete;

  /// Once its request is complete: leaves the result in the job's output, or throws.
  virtual void conclude() = 0;
};

struct tag_set;

/// What a communicator keeps for its non-blocking calls, which may outlast it.
struct nonblocking_state {
  explicit nonblocking_state(MPI_Comm of) : comm(of) {}

  /// Null once it is freed.
  std::atomic<MPI_Comm> comm;
  std::uint64_t calls = 0;
  std::shared_ptr<tag_set> tags;
};

}  // namespace upsweep::pmpi
