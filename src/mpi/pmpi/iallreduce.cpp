#include "mpi/pmpi/iallreduce.hpp"

#include <utility>

#include "mpi/pmpi/reduction.hpp"
#include "mpi/pmpi/requests.hpp"

namespace upsweep::pmpi {
namespace {

class started_allreduce final : public pending, public recycled<started_allreduce> {
 public:
  started_allreduce(const arguments& call, std::shared_ptr<nonblocking_state> state)
      : pending(reporting ? &tally::of(row_of("Allreduce", call_form::non_blocking), outcome::taken)
                          : nullptr),
        data_(call),
        call_(call),
        state_(std::move(state)) {}

  ~started_allreduce() override {
    if (keeps_communicator_) kept_communicators().release(call_.comm);
    if (!keeps_handles_) return;
    kept_types().release(call_.receive.type);
    kept_operators().release(call_.op);
  }

  [[nodiscard]] outcome fitness() const {
    return call_.receive.count < 0 ? outcome::invalid : data_.fitness();
  }

  void start(int rank, int size, MPI_Request* request) {
    mpi::job work{collectives::collective::allreduce};
    work.bytes = call_.receive.count * data_.type().size;
    work.op = data_.op();
    if (work.bytes == 0) {
      return mpi::throw_on_error(PMPI_Ibarrier(MPI_COMM_SELF, request), "MPI_Ibarrier");
    }
    std::byte *output = data_.plain_output(), *input = data_.read(call_.receive.count);
    work.in = input;
    results_ = work.out = output != nullptr ? output : input;
    mpi::is_in_place(work, {1, 1}, rank);
    if (data_.has_users_operator()) {
      kept_types().keep(call_.receive.type);
      kept_operators().keep(call_.op);
      keeps_handles_ = true;
    }
    const bool steps = repays_stepping(work);
#ifdef OPEN_MPI
    // Its own non-blocking collectives crash if their communicator is freed.
    if (!steps || !state_->tags) {
      kept_communicators().keep(call_.comm);
      keeps_communicator_ = true;
    }
#endif
    transfer_ = steps ? active->stepped->start(work, call_.comm, rank, size, state_->tags, request)
                      : active->carried.start(work, call_.comm, rank, size, request);
  }

  int finish() override {
    const std::unique_ptr<transfer> done = std::move(transfer_);
    if (!done) return MPI_SUCCESS;
    MPI_Comm comm = state_->comm;
    if (comm == MPI_COMM_NULL) comm = MPI_COMM_WORLD;
    int code = MPI_SUCCESS;
    try {
      done->conclude();
      data_.write(results_, call_.receive.count);
    } catch (...) {
      code = explain_failure(comm);
    }
    if (code != MPI_SUCCESS) MPI_Comm_call_errhandler(comm, code);
    return code;
  }

  [[nodiscard]] bool is_in_use() const override { return transfer_ != nullptr; }

 private:
  /// The stepper's first call on a communicator costs an allgather, which a few short calls would
  /// not repay.
  [[nodiscard]] bool repays_stepping(const mpi::job& work) const {
    constexpr std::size_t few_calls = 16, short_bytes = 2048;
    const bool is_often_used = ++state_->calls > few_calls;
    return active->stepped && (is_often_used || state_->tags || work.bytes > short_bytes);
  }

  reduction data_;
  arguments call_;
  std::shared_ptr<nonblocking_state> state_;
  bool keeps_handles_ = false, keeps_communicator_ = false;
  const std::byte* results_ = nullptr;
  std::unique_ptr<transfer> transfer_;
};

}  // namespace

verdict take_iallreduce(const arguments& call, MPI_Request* request) {
  return on_route(call.comm, [&](attachment& found) {
    if (!found.nonblocking) found.nonblocking = std::make_shared<nonblocking_state>(call.comm);
    auto started = std::make_unique<started_allreduce>(call, found.nonblocking);
    const outcome how = request != nullptr ? started->fitness() : outcome::invalid;
    if (how != outcome::taken) return how;
    started->start(found.route->rank(), found.route->size(), request);
    watch(*request, std::move(started));
    return how;
  });
}

}  // namespace upsweep::pmpi
