// Runs allreduce schedules without waiting, from a hook in the host's progress: Open MPI's
// opal_progress_register, or MPICH's MPIX_Async_start, from 4.3. The messages of all communicators
// share one duplicate of MPI_COMM_WORLD, since making another would wait for the other ranks.
#pragma once

#include <mpi.h>

#include <atomic>
#include <list>
#include <memory>
#include <mutex>

#include "mpi/job.hpp"
#include "mpi/pmpi/iallreduce.hpp"

namespace upsweep::pmpi {

/// One at a time may exist.
class stepper {
 public:
  /// Whether this rank's host has a hook.
  static bool is_possible();

  /// Collective over MPI_COMM_WORLD.
  stepper();
  ~stepper();
  stepper(const stepper&) = delete;
  stepper& operator=(const stepper&) = delete;

  /// Borrows the job's arrays and operator. The first call on `comm` fills `tags`, and starts an
  /// allgather of the host's there.
  std::unique_ptr<transfer> start(const mpi::job& work, MPI_Comm comm, int rank, int size,
                                  std::shared_ptr<tag_set>& tags, MPI_Request* request);

 private:
  class stepped;

  void arm();

  /// Takes every run as far as it can go. Returns how many have ended.
  static int advance() noexcept;

  static inline stepper* instance = nullptr;
  MPI_Comm comm_ = MPI_COMM_NULL;
  int most_tags_ = 0;
  std::atomic<int> unfinished_ = 0;

  /// Whoever sets it owns `running_`. The hook may be entered again from the calls that it makes.
  std::atomic_flag advancing_;
  std::list<stepped*> running_;

  std::mutex lock_;
  std::list<stepped*> fresh_;
  bool armed_ = false;
};

}  // namespace upsweep::pmpi
