#include "mpi/pmpi/stepper.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <vector>

#include <upsweep/collectives/algorithm.hpp>

#include "collectives/copy.hpp"
#include "mpi/environment.hpp"
#include "mpi/failures.hpp"
#include "mpi/pmpi/datatypes.hpp"

#if defined(MPIX_STREAM_NULL) && MPICH_NUMVERSION >= 40300000
#define UPSWEEP_HAS_MPIX_ASYNC
#endif

namespace upsweep::pmpi {
namespace {

using collectives::action;

/// Looked up, since a host of the same family may lack it.
template <class Function>
Function* host_extension(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

/// How many calls of one communicator may be under way at once. Later ones wait for their turn.
constexpr int tags_per_set = 16;

/// The sets of tags that this rank receives with.
struct tag_pool {
  std::mutex lock;
  std::vector<int> free;
  int next = 0;
};

tag_pool& own_tags() {
  static tag_pool& all = *new tag_pool;  // never destroyed, since a communicator may outlast it
  return all;
}

/// Whether `request` is complete, and then `code` is its result.
bool has_completed(MPI_Request& request, MPI_Status* status, int& code) {
#ifdef UPSWEEP_HAS_MPIX_ASYNC
  // MPICH asks that its hook start no progress, which a test would.
  static auto* const is_complete = host_extension<int(MPI_Request)>("PMPIX_Request_is_complete");
  static auto* const wait = host_extension<decltype(PMPI_Wait)>("PMPI_Wait");
  if (is_complete(request) == 0) return false;
  code = wait(&request, status);
  return true;
#else
  static auto* const test = host_extension<decltype(PMPI_Test)>("PMPI_Test");
  int done = 0;
  code = test(&request, &done, status);
  return done != 0 || code != MPI_SUCCESS;
#endif
}

}  // namespace

/// Where each rank of a communicator receives that communicator's messages.
struct tag_set {
  struct address {
    int world_rank, first_tag;
  };

  tag_set(int size, int most_tags) : peers(size) {
    tag_pool& pool = own_tags();
    const std::scoped_lock hold(pool.lock);
    if (pool.free.empty()) {
      if (pool.next > most_tags - tags_per_set) {
        throw mpi::error("upsweep: MPI_Iallreduce: too many communicators for this MPI's tags");
      }
      pool.free.push_back(std::exchange(pool.next, pool.next + tags_per_set));
    }
    own.first_tag = pool.free.back();
    pool.free.pop_back();
  }

  ~tag_set() {
    const std::scoped_lock hold(own_tags().lock);
    if (!may_have_strays) own_tags().free.push_back(own.first_tag);
  }

  tag_set(const tag_set&) = delete;
  tag_set& operator=(const tag_set&) = delete;

  address own{mpi::rank_in(MPI_COMM_WORLD), 0};
  std::vector<address> peers;
  /// Fills `peers`.
  MPI_Request exchange = MPI_REQUEST_NULL;
  int exchange_code = MPI_SUCCESS;
  bool may_have_strays = false;
  std::uint64_t started = 0;
  /// How many calls are done with each tag.
  std::array<std::uint64_t, tags_per_set> finished{};
};

/// A rank that has failed goes on, and sends empty messages, which fail those that get them.
class stepper::stepped final : public transfer, public recycled<stepped> {
 public:
  stepped(const mpi::job& work, int rank, int size, std::shared_ptr<tag_set> tags)
      : op_(*work.op), tags_(std::move(tags)), number_(tags_->started++) {
    // Below this, half the messages save more than sending the whole array in each costs.
    constexpr std::size_t longest_doubled = 16384, longest_message = 1 << 30;
    static const auto &doubling = find_algorithm(work.kind, "recursive-doubling"),
                      &halving = find_algorithm(work.kind, "rabenseifner");
    constexpr std::size_t usual_steps = 16;
    plan_.reserve(usual_steps);
    plan_.clear(std::max<std::size_t>(1, longest_message / work.unit()));
    (work.bytes <= longest_doubled ? doubling : halving)
        .build({rank, size, 0, work.bytes / work.unit(), work.in == work.out}, plan_);
    messages_.resize(plan_.steps().size(), MPI_REQUEST_NULL);
    // The input is only read.
    buffers_ = {const_cast<std::byte*>(work.in), work.out,
                scratch_.allocate(plan_.scratch_size() * work.unit())};
  }

  /// Returns whether all its steps are done.
  bool advance(MPI_Comm comm) {
    tag_set& tags = *tags_;
    if (tags.exchange != MPI_REQUEST_NULL &&
        !has_completed(tags.exchange, MPI_STATUS_IGNORE, tags.exchange_code)) {
      return false;
    }
    std::uint64_t& finished = tags.finished[number_ % tags_per_set];
    if (finished != number_ / tags_per_set) return false;
    check(tags.exchange_code, "MPI_Iallgather");
    for (; next_ < plan_.steps().size() && tags.exchange_code == MPI_SUCCESS; ++next_) {
      if (!run(plan_.steps()[next_], comm)) return false;
    }
    ++finished;
    if (failure_) tags.may_have_strays = true;
    return true;
  }

  void conclude() override { failure_.rethrow_if_any(); }

  MPI_Request request = MPI_REQUEST_NULL;

 private:
  [[nodiscard]] std::byte* at(collectives::place p) const {
    return buffers_[static_cast<int>(p.in)] + p.offset * op_.element_bytes;
  }
  [[nodiscard]] int length(const collectives::step& s) const {
    return static_cast<int>(s.count * op_.element_bytes);
  }

  void check(int code, const char* call) {
    if (code != MPI_SUCCESS) failure_.guard([&] { mpi::throw_on_error(code, call); });
  }

  /// False if the step has to wait.
  bool run(const collectives::step& s, MPI_Comm comm) {
    const tag_set::address peer = tags_->peers[s.peer];
    const int turn = static_cast<int>(number_ % tags_per_set);
    switch (s.what) {
      case action::send:
        check(MPI_Isend(at(s.from), failure_ ? 0 : length(s), MPI_BYTE, peer.world_rank,
                        peer.first_tag + turn, comm, &messages_[next_]),
              "MPI_Isend");
        break;
      case action::receive:
        check(MPI_Irecv(at(s.to), length(s), MPI_BYTE, peer.world_rank, tags_->own.first_tag + turn,
                        comm, &messages_[next_]),
              "MPI_Irecv");
        break;
      case action::wait:
        return has_arrived(s.id);
      case action::copy:
        collectives::copy_bytes(at(s.to), at(s.from), s.count * op_.element_bytes);
        break;
      case action::combine:
        if (failure_) break;
        failure_.guard([&] { op_.apply(op_.context, at(s.to), at(s.from), at(s.right), s.count); });
        break;
    }
    return true;
  }

  bool has_arrived(collectives::message id) {
    if (messages_[id] == MPI_REQUEST_NULL) return true;
    MPI_Status status;
    int code = MPI_SUCCESS, bytes = 0;
    if (!has_completed(messages_[id], &status, code)) return false;
    check(code, "MPI_Test");
    const collectives::step& started = plan_.steps()[id];
    if (failure_ || started.what != action::receive) return true;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    if (bytes == length(started)) return true;
    failure_.guard([&] {
      throw bytes == 0 ? mpi::failure_of(started.peer) : mpi::disagreement(bytes, length(started));
    });
    return true;
  }

  const combiner& op_;
  std::shared_ptr<tag_set> tags_;
  std::uint64_t number_;
  collectives::schedule plan_;
  std::size_t next_ = 0;
  std::vector<MPI_Request> messages_;  // by step
  std::array<std::byte*, 3> buffers_{};
  mpi::held_failure failure_;
  staging scratch_;
};

#ifdef UPSWEEP_HAS_MPIX_ASYNC

bool stepper::is_possible() { return host_extension<void>("PMPIX_Async_start") != nullptr; }

/// MPICH polls a function until that says it is done.
void stepper::arm() {
  static auto* const start = host_extension<decltype(PMPIX_Async_start)>("PMPIX_Async_start");
  const auto poll = [](MPIX_Async_thing) -> int {
    if (instance == nullptr) return MPIX_ASYNC_DONE;
    advance();
    const std::scoped_lock hold(instance->lock_);
    instance->armed_ = instance->unfinished_ != 0;
    return instance->armed_ ? MPIX_ASYNC_NOPROGRESS : MPIX_ASYNC_DONE;
  };
  start(poll, nullptr, MPIX_STREAM_NULL);
}

#else

bool stepper::is_possible() { return host_extension<void>("opal_progress_register") != nullptr; }

/// Open MPI calls a function from then on.
void stepper::arm() { host_extension<int(int (*)())>("opal_progress_register")(advance); }

#endif

stepper::stepper() {
  mpi::throw_on_error(MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &comm_), "MPI_Comm_split");
  MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);
  int *bound = nullptr, known = 0;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &bound, &known);
  most_tags_ = known != 0 ? *bound : 32767;  // which the standard promises
  instance = this;
}

stepper::~stepper() {
  auto* const disarm = host_extension<int(int (*)())>("opal_progress_unregister");
  if (armed_ && disarm != nullptr) disarm(advance);
  instance = nullptr;
  MPI_Comm_free(&comm_);
}

std::unique_ptr<transfer> stepper::start(const mpi::job& work, MPI_Comm comm, int rank, int size,
                                         std::shared_ptr<tag_set>& tags, MPI_Request* request) {
  if (!tags) {
    auto made = std::make_shared<tag_set>(size, most_tags_);
    mpi::throw_on_error(PMPI_Iallgather(&made->own, 2, MPI_INT, made->peers.data(), 2, MPI_INT,
                                        comm, &made->exchange),
                        "MPI_Iallgather");
    tags = std::move(made);
  }
  auto run = std::make_unique<stepped>(work, rank, size, tags);
  std::list<stepped*> entry{run.get()};
  const auto query = [](void*, MPI_Status* status) {
    status->MPI_SOURCE = MPI_ANY_SOURCE;
    status->MPI_TAG = MPI_ANY_TAG;
    MPI_Status_set_cancelled(status, 0);
    return MPI_Status_set_elements(status, MPI_BYTE, 0);
  };
  const auto free = [](void*) -> int { return MPI_SUCCESS; };
  const auto cancel = [](void*, int) -> int { return MPI_ERR_REQUEST; };
  mpi::throw_on_error(MPI_Grequest_start(query, free, cancel, nullptr, &run->request),
                      "MPI_Grequest_start");
  *request = run->request;
  std::unique_lock hold(lock_);
  fresh_.splice(fresh_.end(), entry);
  ++unfinished_;
  const bool was_armed = std::exchange(armed_, true);
  hold.unlock();
  if (!was_armed) arm();
  advance();
  return run;
}

int stepper::advance() noexcept {
  stepper* self = instance;
  if (self == nullptr || self->unfinished_ == 0 || self->advancing_.test_and_set()) return 0;
  if (static_cast<std::size_t>(self->unfinished_) != self->running_.size()) {
    const std::scoped_lock hold(self->lock_);
    self->running_.splice(self->running_.end(), self->fresh_);
  }
  const std::size_t ended = self->running_.remove_if([self](stepped* run) {
    if (!run->advance(self->comm_)) return false;
    MPI_Grequest_complete(run->request);  // whereupon another thread may destroy it
    return true;
  });
  if (ended != 0) self->unfinished_ -= static_cast<int>(ended);
  self->advancing_.clear();
  return static_cast<int>(ended);
}

}  // namespace upsweep::pmpi
