// The messages of a run that this rank does not make.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include <upsweep/mpi/executor.hpp>

#include "mpi/byte_run.hpp"
#include "mpi/environment.hpp"

namespace upsweep::mpi {

/// All are started at once and never waited for, since the others may have refused the call too.
/// MPI matches in order, so these receives take their messages before a later run's can.
class executor::withdrawal {
 public:
  withdrawal(const collectives::schedule& steps, std::size_t element_bytes) : unit_(element_bytes) {
    std::size_t received = 0;
    for (const collectives::step& s : steps.steps()) {
      if (s.what == collectives::action::receive) received += s.count;
    }
    dropped_ = std::make_unique_for_overwrite<std::byte[]>(received * unit_);
    open_.reserve(steps.steps().size());
  }
  ~withdrawal() {
    if (open_.empty() || !mpi_is_running() || is_finished()) return;
    for (MPI_Request& request : open_) MPI_Request_free(&request);
    [[maybe_unused]] const std::byte* still_written = dropped_.release();
  }
  withdrawal(const withdrawal&) = delete;
  withdrawal& operator=(const withdrawal&) = delete;

  /// A message that does not start is left out, as the call has failed already.
  void start(const collectives::schedule& steps, std::span<const int> ranks, MPI_Comm comm,
             int failure_tag, std::size_t longest_plain) {
    std::byte* to = dropped_.get();
    for (const collectives::step& s : steps.steps()) {
      const bool sends = s.what == collectives::action::send;
      if (!sends && s.what != collectives::action::receive) continue;
      const int peer = ranks.empty() ? s.peer : ranks[s.peer];
      MPI_Request* request = &open_.emplace_back(MPI_REQUEST_NULL);
      if (sends) {
        MPI_Isend(nullptr, 0, MPI_BYTE, peer, failure_tag, comm, request);
      } else {
        const byte_run as(s.count * unit_, longest_plain);
        MPI_Irecv(to, as.count, as.type, peer, MPI_ANY_TAG, comm, request);
        to += s.count * unit_;
      }
    }
  }

  bool is_finished() {
    std::erase_if(open_, [](MPI_Request request) {
      int finished = 0;
      return MPI_Test(&request, &finished, MPI_STATUS_IGNORE) != MPI_SUCCESS || finished != 0;
    });
    return open_.empty();
  }

 private:
  std::size_t unit_;
  std::unique_ptr<std::byte[]> dropped_;
  std::vector<MPI_Request> open_;
};

}  // namespace upsweep::mpi
