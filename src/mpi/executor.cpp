#include <algorithm>
#include <bit>
#include <type_traits>

#include <upsweep/mpi/executor.hpp>

#include "collectives/copy.hpp"
#include "mpi/byte_run.hpp"
#include "mpi/failures.hpp"
#include "mpi/withdrawal.hpp"

namespace upsweep::mpi {
namespace {

using collectives::action;
using collectives::node_stage;
using collectives::step;

/// The most low bits that a tag may have.
unsigned mask_of_tags() {
  constexpr int least_bound = 32767;  // which the standard promises
  int* bound = nullptr;
  int known = 0;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &bound, &known);
  return std::bit_floor(static_cast<unsigned>(known != 0 ? *bound : least_bound) + 1) - 1;
}

std::size_t bytes_in(const MPI_Status& status) {
  int bytes = 0;
  MPI_Get_count(&status, MPI_BYTE, &bytes);
  if (bytes != MPI_UNDEFINED) return bytes;
  MPI_Count many = 0;
  MPI_Status copy = status;  // SimGrid declares this call without const
  MPI_Get_elements_x(&copy, MPI_BYTE, &many);
  return many;
}

[[noreturn, gnu::noinline]] void report_lost_place() {
  throw error(
      "upsweep: a message of another call has arrived, since the ranks disagreed on a call or its "
      "count, so this communicator is out of step (UPSWEEP_CHECK=1 says more)");
}

[[gnu::noinline]] void grow(std::vector<MPI_Request>& requests, std::size_t n) {
  requests.resize(n);
}

/// The calls of `payload` for plain arrays, without the virtual dispatch.
class array_payload {
 public:
  array_payload(const arrays& data, std::byte* scratch)
      : node(data.node),
        op_(data.op),
        // The input is only read.
        buffers_{static_cast<std::byte*>(const_cast<void*>(data.input)),
                 static_cast<std::byte*>(data.output), scratch} {}

  std::span<const std::byte> outgoing(const step& s) const { return {at(s.from), length(s)}; }
  std::span<std::byte> incoming(const step& s) const { return {at(s.to), length(s)}; }
  void arrived(const step& s, std::size_t bytes) const {
    if (bytes != length(s)) throw disagreement(bytes, length(s));
  }
  void copy(const step& s) const { collectives::copy_bytes(at(s.to), at(s.from), length(s)); }
  void combine(const step& s) const {
    op_.apply(op_.context, at(s.to), at(s.from), at(s.right), s.count);
  }

  [[nodiscard]] bool node_takes(const node_stage& s) const {
    return node != nullptr && node->takes(s, op_);
  }
  void run_on_node(const node_stage& s) const { node->run(s, at(s.in), at(s.out), op_); }

  node_runner* const node;

 private:
  [[nodiscard]] std::byte* at(collectives::place p) const {
    return buffers_[static_cast<int>(p.in)] + p.offset * op_.element_bytes;
  }
  [[nodiscard]] std::size_t length(const step& s) const { return s.count * op_.element_bytes; }

  const collectives::combiner& op_;
  std::byte* buffers_[3];
};

}  // namespace

[[gnu::noinline]] void throw_on_error(int code, const char* call) {
  if (code == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING] = {};
  int length = 0;
  MPI_Error_string(code, text, &length);
  throw error(std::string("upsweep: ") + call + " failed: " + text, code);
}

/// One run of a schedule.
template <class Payload>
class executor::pass {
 public:
  pass(executor& owner, Payload& data, std::span<const int> ranks, int tag)
      : owner_(owner), data_(data), ranks_(ranks), tag_(tag) {}

  void run(const collectives::schedule& whole) {
    const std::vector<step>& steps = whole.steps();
    if (owner_.requests_.size() < steps.size()) grow(owner_.requests_, steps.size());
    if (owner_.lost_) failure_.guard(report_lost_place);
    const step *first = steps.data(), *last = first + steps.size();
    for (const step* s = first; s != last; s += s->joined) {
      // MPI's blocking calls are its fastest, so steps that amount to one are run as one.
      failure_.guard([&] {
        if (s->joined == 4) return exchange(s[0], s[1]);
        if (s->what == action::send) return send(*s, s->joined == 2);
        if (s->what == action::receive) return receive(*s, s->joined == 2);
        if (s->what == action::wait) return wait(first[s->id]);
        if (s->starts_stage()) {
          // A stage's last step is a wait or local work, and so is joined to nothing.
          if (goes_to_node(whole.stage_at(*s))) s = first + whole.stage_at(*s).end - 1;
          return;
        }
        if (failure_) return;
        s->what == action::copy ? data_.copy(*s) : data_.combine(*s);
      });
      if (failure_) leave_node();
    }
    if (failure_) fail();
  }

 private:
  static constexpr bool has_arrays = std::is_same_v<Payload, array_payload>;

  [[gnu::noinline]] bool goes_to_node([[maybe_unused]] const node_stage& stage) {
    if constexpr (has_arrays) {
      if (!data_.node_takes(stage)) return false;
      if (!failure_) failure_.guard([&] { data_.run_on_node(stage); });
    }
    return has_arrays;
  }

  /// At once, since a message that this rank still waits for may depend on its node's other ranks.
  void leave_node() {
    if constexpr (has_arrays) {
      if (data_.node != nullptr) data_.node->leave();
    }
  }

  [[gnu::noinline]] void fail() {
    try {
      failure_.rethrow_if_any();
    } catch (const error& thrown) {
      // Another rank's failure has that code, and leaves nothing behind.
      if (thrown.code() != MPI_ERR_OTHER) owner_.doubtful_ = true;
      throw;
    }
  }

  static void verify(int code, const char* call) {
    if (code != MPI_SUCCESS) throw_on_error(code, call);
  }

  /// Makes a call that completes a receive. Even a message that was cut short shows its run.
  template <class Call>
  void complete(const step& receive, const char* name, Call call) {
    MPI_Status status;
    status.MPI_TAG = tag_;
    const int code = call(&status);
    if (status.MPI_TAG >= 0 && (status.MPI_TAG & ~1) != tag_) {
      owner_.lost_ = true;
      report_lost_place();
    }
    verify(code, name);
    if (failure_) return;
    if (status.MPI_TAG != tag_) throw failure_of(rank_of(receive));
    data_.arrived(receive, bytes_in(status));
  }

  [[nodiscard]] int rank_of(const step& s) const {
    return ranks_.empty() ? s.peer : ranks_[s.peer];
  }

  /// Null, should the start fail.
  MPI_Request* fresh_request(const step& s) { return &(owner_.requests_[s.id] = MPI_REQUEST_NULL); }

  [[nodiscard]] int tag() const { return failure_ ? tag_ + 1 : tag_; }

  std::span<const std::byte> outgoing(const step& s) {
    const auto bytes =
        failure_.guard([&] { return failure_ ? std::span<const std::byte>() : data_.outgoing(s); });
    owner_.bytes_sent_ += bytes.size();
    return bytes;
  }

  std::span<std::byte> incoming(const step& s) {
    return failure_.guard([&] { return data_.incoming(s); });
  }

  void exchange(const step& send, const step& receive) {
    const auto bytes = outgoing(send);
    const auto room = incoming(receive);
    const byte_run out(bytes.size(), owner_.longest_plain_), in(room.size(), owner_.longest_plain_);
    complete(receive, "MPI_Sendrecv", [&](MPI_Status* status) {
      return MPI_Sendrecv(bytes.data(), out.count, out.type, rank_of(send), tag(), room.data(),
                          in.count, in.type, rank_of(receive), MPI_ANY_TAG, owner_.comm_, status);
    });
  }

  void send(const step& s, bool blocks) {
    MPI_Request* request = blocks ? nullptr : fresh_request(s);
    const auto bytes = outgoing(s);
    const byte_run as(bytes.size(), owner_.longest_plain_);
    if (blocks) {
      verify(MPI_Send(bytes.data(), as.count, as.type, rank_of(s), tag(), owner_.comm_),
             "MPI_Send");
    } else {
      verify(MPI_Isend(bytes.data(), as.count, as.type, rank_of(s), tag(), owner_.comm_, request),
             "MPI_Isend");
    }
  }

  void receive(const step& s, bool blocks) {
    MPI_Request* request = blocks ? nullptr : fresh_request(s);
    const auto room = incoming(s);
    const byte_run as(room.size(), owner_.longest_plain_);
    if (blocks) {
      complete(s, "MPI_Recv", [&](MPI_Status* status) {
        return MPI_Recv(room.data(), as.count, as.type, rank_of(s), MPI_ANY_TAG, owner_.comm_,
                        status);
      });
    } else {
      verify(
          MPI_Irecv(room.data(), as.count, as.type, rank_of(s), MPI_ANY_TAG, owner_.comm_, request),
          "MPI_Irecv");
    }
  }

  void wait(const step& started) {
    const auto finish = [&](MPI_Status* status) {
      return MPI_Wait(&owner_.requests_[started.id], status);
    };
    if (started.what == action::receive) return complete(started, "MPI_Wait", finish);
    verify(finish(MPI_STATUS_IGNORE), "MPI_Wait");
  }

  executor& owner_;
  Payload& data_;
  std::span<const int> ranks_;
  const int tag_;
  held_failure failure_;
};

executor::executor(MPI_Comm comm, std::size_t longest_plain)
    : comm_(comm), longest_plain_(longest_plain), tag_mask_(mask_of_tags()) {}
executor::executor(executor&&) noexcept = default;
executor& executor::operator=(executor&&) noexcept = default;
executor::~executor() = default;

[[gnu::noinline]] void executor::forget_finished_withdrawals() {
  std::erase_if(withdrawals_, [](const auto& open) { return open->is_finished(); });
}

[[gnu::noinline]] void executor::withdraw(const collectives::schedule& steps, const arrays& data,
                                          std::span<const int> ranks) {
  forget_finished_withdrawals();
  if (data.node != nullptr) data.node->leave();
  withdrawals_.push_back(std::make_unique<withdrawal>(steps, data));
  withdrawals_.back()->start(ranks, comm_, tag_of(data.number) + 1, longest_plain_);
}

[[gnu::flatten]] void executor::run(const collectives::schedule& steps, const arrays& data,
                                    std::span<const int> ranks) {
  if (!withdrawals_.empty()) forget_finished_withdrawals();
  std::byte* scratch = nullptr;
  try {
    if (lost_) report_lost_place();
    scratch = scratch_.reserve(steps.scratch_size() * data.op.element_bytes);
  } catch (...) {
    withdraw(steps, data, ranks);
    throw;
  }
  array_payload plain(data, scratch);
  pass<array_payload>(*this, plain, ranks, tag_of(data.number)).run(steps);
}

void executor::run(const collectives::schedule& steps, payload& data, std::span<const int> ranks) {
  pass<payload>(*this, data, ranks, tag_of(0)).run(steps);
}

}  // namespace upsweep::mpi
