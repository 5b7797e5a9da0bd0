// Runs a schedule over MPI's point-to-point messages.
#pragma once

#include <mpi.h>

#include <climits>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include <upsweep/collectives/combiner.hpp>
#include <upsweep/collectives/schedule.hpp>
#include <upsweep/detail/mpi/message_buffer.hpp>

namespace upsweep::mpi {

/// An MPI call failed, the ranks disagree, or another rank failed.
class error : public std::runtime_error {
 public:
  explicit error(const std::string& what, int code = MPI_ERR_OTHER)
      : std::runtime_error(what), code_(code) {}

  /// An MPI error code.
  [[nodiscard]] int code() const { return code_; }

 private:
  int code_;
};

/// Throws an error that has MPI's text for `code`, unless that is MPI_SUCCESS.
void throw_on_error(int code, const char* call);

/// Runs the stages of a schedule that stay within a node, in place of their messages.
class node_runner {
 public:
  /// The same on all ranks of the node.
  [[nodiscard]] virtual bool takes(const collectives::node_stage& stage,
                                   const collectives::combiner& op) const = 0;
  virtual void run(const collectives::node_stage& stage, const std::byte* in, std::byte* out,
                   const collectives::combiner& op) = 0;
  /// This rank has failed, and runs no more of them. The ranks that wait for it must throw.
  virtual void leave() = 0;

 protected:
  ~node_runner() = default;
};

/// A schedule's input and output as plain arrays.
struct arrays {
  const void* input = nullptr;
  void* output = nullptr;
  /// Its element size is that of every buffer. It needs no function if nothing is combined.
  collectives::combiner op{};
  /// The same on all ranks of a run. Its messages carry it, so that no other run takes them.
  std::uint64_t number = 0;
  /// Null on all ranks of a node, or on none.
  node_runner* node = nullptr;
};

/// Gives a schedule's places any other meaning: chunks of an image, say, that travel compressed.
/// The executor moves the bytes, and calls these in the order of the steps.
class payload {
 public:
  /// The bytes of a send, which must stay as they are until its wait. They may be none.
  virtual std::span<const std::byte> outgoing(const collectives::step& send) = 0;
  /// Room for the longest message that a receive may get.
  virtual std::span<std::byte> incoming(const collectives::step& receive) = 0;
  /// A receive has been waited for, and brought `bytes`.
  virtual void arrived(const collectives::step& receive, std::size_t bytes) = 0;
  virtual void copy(const collectives::step& step) = 0;
  virtual void combine(const collectives::step& step) = 0;

 protected:
  ~payload() = default;
};

/// Keeps its requests and scratch from run to run, so that it allocates only to grow.
///
/// A rank whose step throws, or whose MPI call fails, still sees its messages through, but marks
/// what it sends as failed; then it rethrows. Every rank that depends on it throws an `error`. So
/// none is left waiting, and none returns a wrong result. A rank that gets a message of another
/// run has lost its place among them, and fails that run and every later one.
class executor {
 public:
  /// Borrows `comm`, which should return its errors and carry no other messages during a run.
  /// A message longer than `longest_plain` bytes is described by a derived datatype.
  explicit executor(MPI_Comm comm, std::size_t longest_plain = INT_MAX);
  executor(executor&&) noexcept;
  executor& operator=(executor&&) noexcept;
  ~executor();

  /// Runs this rank's steps. Peer i is rank `ranks[i]`, or rank i if that is empty.
  void run(const collectives::schedule& steps, const arrays& data, std::span<const int> ranks = {});
  void run(const collectives::schedule& steps, payload& data, std::span<const int> ranks = {});

  /// In place of a run that this rank cannot make: marks all that it would send as failed, and
  /// drops what it would receive. It touches no array, and waits for nobody.
  void withdraw(const collectives::schedule& steps, const arrays& data,
                std::span<const int> ranks = {});

  /// Makes room, so that a payload's run of up to `steps` steps allocates nothing.
  void reserve(std::size_t steps) { requests_.reserve(steps); }

  /// Whether a message may have been left unreceived, as when the ranks disagreed on a length.
  [[nodiscard]] bool may_have_strays() const { return lost_ || doubtful_; }

  /// What all runs so far have sent.
  [[nodiscard]] std::size_t bytes_sent() const { return bytes_sent_; }

 private:
  template <class Payload>
  class pass;
  class withdrawal;

  /// The tag of run `number`. Failure adds one.
  [[nodiscard]] int tag_of(std::uint64_t number) const {
    return static_cast<int>(2 * number & tag_mask_);
  }
  void forget_finished_withdrawals();

  MPI_Comm comm_;
  std::size_t longest_plain_;
  unsigned tag_mask_;
  bool lost_ = false, doubtful_ = false;
  std::vector<std::unique_ptr<withdrawal>> withdrawals_;
  std::vector<MPI_Request> requests_;  // by step
  detail::message_buffer scratch_;
  std::size_t bytes_sent_ = 0;
};

}  // namespace upsweep::mpi
