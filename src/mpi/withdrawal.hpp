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
  withdrawal(const collectives::schedule& steps, const arrays& data)
      : unit_(data.op.element_bytes) {
    using collectives::action;
    std::size_t received = 0;
    for (std::size_t i = 0; i < steps.steps().size(); ++i) {
      const collectives::step& s = steps.steps()[i];
      if (s.starts_stage() && data.node != nullptr &&
          data.node->takes(steps.stage_at(s), data.op)) {
        i = steps.stage_at(s).end - 1;
      }
      if (s.what == action::send || s.what == action::receive) messages_.push_back(s);
      if (s.what == action::receive) received += s.count;
    }
    dropped_ = std::make_unique_for_overwrite<std::byte[]>(received * unit_);
    open_.reserve(messages_.size());
  }
  ~withdrawal() {
    if (open_.empty() || !mpi_is_running() || is_finished()) return;
    for (MPI_Request& request : open_) MPI_Request_free(&request);
    [[maybe_unused]] const std::byte* still_written = dropped_.release();
  }
  withdrawal(const withdrawal&) = delete;
  withdrawal& operator=(const withdrawal&) = delete;

  /// A message that does not start is left out, as the call has failed already.
  void start(std::span<const int> ranks, MPI_Comm comm, int failure_tag,
             std::size_t longest_plain) {
    std::byte* to = dropped_.get();
    for (const collectives::step& s : messages_) {
      const int peer = ranks.empty() ? s.peer : ranks[s.peer];
      MPI_Request* request = &open_.emplace_back(MPI_REQUEST_NULL);
      if (s.what == collectives::action::send) {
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
  std::vector<collectives::step> messages_;
  std::unique_ptr<std::byte[]> dropped_;
  std::vector<MPI_Request> open_;
};

}  // namespace upsweep::mpi
