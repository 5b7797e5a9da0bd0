#include <algorithm>
#include <exception>
#include <new>

#include <upsweep/mpi/executor.hpp>

#include "collectives/copy.hpp"

namespace upsweep::mpi {
namespace {

using collectives::action;
using collectives::step;

// A short message's tag is its length, which saves asking MPI for that. Every MPI has these tags.
constexpr int long_tag = 32766, failure_tag = 32767;

// A page: enough for any element type, and a single copy between processes pins the fewest.
constexpr std::align_val_t scratch_alignment{4096};

/// Any number of bytes as a count and a datatype. MPI keeps a freed type until its message ends.
class byte_run {
 public:
  byte_run(std::size_t bytes, std::size_t longest_plain) : count(static_cast<int>(bytes)) {
    if (bytes > longest_plain) describe(bytes, longest_plain);
  }
  ~byte_run() {
    if (type != MPI_BYTE) MPI_Type_free(&type);
  }
  byte_run(const byte_run&) = delete;
  byte_run& operator=(const byte_run&) = delete;

  int count;
  MPI_Datatype type = MPI_BYTE;

 private:
  [[gnu::noinline]] void describe(std::size_t bytes, std::size_t piece) {
    const int lengths[] = {static_cast<int>(bytes / piece), static_cast<int>(bytes % piece)};
    const MPI_Aint starts[] = {0, static_cast<MPI_Aint>(bytes - bytes % piece)};
    MPI_Datatype parts[] = {MPI_DATATYPE_NULL, MPI_BYTE};
    throw_on_error(MPI_Type_contiguous(static_cast<int>(piece), MPI_BYTE, parts),
                   "MPI_Type_contiguous");
    const int code = MPI_Type_create_struct(2, lengths, starts, parts, &type);
    MPI_Type_free(parts);
    throw_on_error(code, "MPI_Type_create_struct");
    throw_on_error(MPI_Type_commit(&type), "MPI_Type_commit");
    count = 1;
  }
};

std::size_t bytes_in(const MPI_Status& status) {
  if (status.MPI_TAG < long_tag) return status.MPI_TAG;
  int bytes = 0;
  MPI_Get_count(&status, MPI_BYTE, &bytes);
  if (bytes != MPI_UNDEFINED) return bytes;
  MPI_Count many = 0;
  MPI_Status copy = status;  // SimGrid declares this call without const
  MPI_Get_elements_x(&copy, MPI_BYTE, &many);
  return many;
}

[[noreturn, gnu::noinline]] void report_failure_of(int rank) {
  throw error("upsweep: the call failed on rank " + std::to_string(rank) +
              ", or on a rank that it depends on");
}

[[gnu::noinline]] void grow(std::vector<MPI_Request>& requests, std::size_t n) {
  requests.resize(n);
}

/// The calls of `payload` for plain arrays, without the virtual dispatch.
class array_payload {
 public:
  array_payload(const arrays& data, std::byte* scratch)
      : op_(data.op),
        // The input is only read.
        buffers_{static_cast<std::byte*>(const_cast<void*>(data.input)),
                 static_cast<std::byte*>(data.output), scratch} {}

  std::span<const std::byte> outgoing(const step& s) const { return {at(s.from), length(s)}; }
  std::span<std::byte> incoming(const step& s) const { return {at(s.to), length(s)}; }
  void arrived(const step& s, std::size_t bytes) const {
    if (bytes != length(s)) refuse(s, bytes);
  }
  void departed(const step&) const {}
  void copy(const step& s) const { collectives::copy_bytes(at(s.to), at(s.from), length(s)); }
  void combine(const step& s) const {
    op_.apply(op_.context, at(s.to), at(s.from), at(s.right), s.count);
  }

 private:
  [[nodiscard]] std::byte* at(collectives::place p) const {
    return buffers_[static_cast<int>(p.in)] + p.offset * op_.element_bytes;
  }
  [[nodiscard]] std::size_t length(const step& s) const { return s.count * op_.element_bytes; }

  [[noreturn, gnu::noinline]] void refuse(const step& s, std::size_t bytes) const {
    throw error("upsweep: the ranks disagree on the call or its count: " + std::to_string(bytes) +
                    " bytes arrived in place of " + std::to_string(length(s)) +
                    " (UPSWEEP_CHECK=1 says more)",
                MPI_ERR_COUNT);
  }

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
  pass(executor& owner, Payload& data, std::span<const int> ranks)
      : owner_(owner), data_(data), ranks_(ranks) {}

  void run(const std::vector<step>& steps) {
    if (owner_.requests_.size() < steps.size()) grow(owner_.requests_, steps.size());
    const step *first = steps.data(), *last = first + steps.size();
    for (const step* s = first; s != last; s += s->joined) {
      // MPI's blocking calls are its fastest, so steps that amount to one are run as one.
      guarded([&] {
        if (s->joined == 4) return exchange(s[0], s[1]);
        if (s->what == action::send) return send(*s, s->joined == 2);
        if (s->what == action::receive) return receive(*s, s->joined == 2);
        if (s->what == action::wait) return wait(first[s->id]);
        if (failure_) return;
        s->what == action::copy ? data_.copy(*s) : data_.combine(*s);
      });
    }
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  template <class Body>
  auto guarded(Body body) -> decltype(body()) {
    try {
      return body();
    } catch (...) {
      if (!failure_) failure_ = std::current_exception();
      return decltype(body())();
    }
  }

  static void verify(int code, const char* call) {
    if (code != MPI_SUCCESS) throw_on_error(code, call);
  }

  [[nodiscard]] int rank_of(const step& s) const {
    return ranks_.empty() ? s.peer : ranks_[s.peer];
  }

  /// Null, should the start fail.
  MPI_Request* fresh_request(const step& s) { return &(owner_.requests_[s.id] = MPI_REQUEST_NULL); }

  [[nodiscard]] int tag(std::size_t bytes) const {
    return failure_ ? failure_tag : static_cast<int>(std::min<std::size_t>(bytes, long_tag));
  }

  std::span<const std::byte> outgoing(const step& s) {
    const auto bytes =
        guarded([&] { return failure_ ? std::span<const std::byte>() : data_.outgoing(s); });
    owner_.bytes_sent_ += bytes.size();
    return bytes;
  }

  std::span<std::byte> incoming(const step& s) {
    return guarded([&] { return data_.incoming(s); });
  }

  void exchange(const step& send, const step& receive) {
    const auto bytes = outgoing(send);
    const auto room = incoming(receive);
    const byte_run out(bytes.size(), owner_.longest_plain_), in(room.size(), owner_.longest_plain_);
    MPI_Status status;
    verify(MPI_Sendrecv(bytes.data(), out.count, out.type, rank_of(send), tag(bytes.size()),
                        room.data(), in.count, in.type, rank_of(receive), MPI_ANY_TAG, owner_.comm_,
                        &status),
           "MPI_Sendrecv");
    accept(receive, status);
    if (!failure_) data_.departed(send);
  }

  void send(const step& s, bool blocks) {
    MPI_Request* request = blocks ? nullptr : fresh_request(s);
    const auto bytes = outgoing(s);
    const byte_run as(bytes.size(), owner_.longest_plain_);
    if (blocks) {
      verify(MPI_Send(bytes.data(), as.count, as.type, rank_of(s), tag(bytes.size()), owner_.comm_),
             "MPI_Send");
      if (!failure_) data_.departed(s);
    } else {
      verify(MPI_Isend(bytes.data(), as.count, as.type, rank_of(s), tag(bytes.size()), owner_.comm_,
                       request),
             "MPI_Isend");
    }
  }

  void receive(const step& s, bool blocks) {
    MPI_Request* request = blocks ? nullptr : fresh_request(s);
    const auto room = incoming(s);
    const byte_run as(room.size(), owner_.longest_plain_);
    if (blocks) {
      MPI_Status status;
      verify(
          MPI_Recv(room.data(), as.count, as.type, rank_of(s), MPI_ANY_TAG, owner_.comm_, &status),
          "MPI_Recv");
      accept(s, status);
    } else {
      verify(
          MPI_Irecv(room.data(), as.count, as.type, rank_of(s), MPI_ANY_TAG, owner_.comm_, request),
          "MPI_Irecv");
    }
  }

  void wait(const step& started) {
    MPI_Status status;
    const bool receives = started.what == action::receive;
    verify(MPI_Wait(&owner_.requests_[started.id], receives ? &status : MPI_STATUS_IGNORE),
           "MPI_Wait");
    if (receives) {
      accept(started, status);
    } else if (!failure_) {
      data_.departed(started);
    }
  }

  void accept(const step& receive, const MPI_Status& status) {
    if (failure_) return;
    if (status.MPI_TAG == failure_tag) report_failure_of(rank_of(receive));
    data_.arrived(receive, bytes_in(status));
  }

  executor& owner_;
  Payload& data_;
  std::span<const int> ranks_;
  std::exception_ptr failure_;
};

void executor::release::operator()(std::byte* scratch) const {
  ::operator delete(scratch, scratch_alignment);
}

[[gnu::flatten]] void executor::run(const collectives::schedule& steps, const arrays& data,
                                    std::span<const int> ranks) {
  const std::size_t needed = steps.scratch_size() * data.op.element_bytes;
  if (needed > scratch_bytes_) {
    scratch_.reset();
    scratch_bytes_ = 0;
    scratch_.reset(static_cast<std::byte*>(::operator new(needed, scratch_alignment)));
    scratch_bytes_ = needed;
  }
  array_payload plain(data, scratch_.get());
  pass<array_payload>(*this, plain, ranks).run(steps.steps());
}

void executor::run(const collectives::schedule& steps, payload& data, std::span<const int> ranks) {
  pass<payload>(*this, data, ranks).run(steps.steps());
}

}  // namespace upsweep::mpi
