// The shared windows of a process, and the slabs that communicators borrow from them.
//
// Making a window is slow, and freeing one waits for every rank. So a window serves all
// communicators within its group and lasts until MPI_Finalize, and giving slabs back is local.
#pragma once

#include <mpi.h>
#include <sys/types.h>

#include <memory>
#include <optional>
#include <vector>

#include "mpi/shared/slab.hpp"

namespace upsweep::mpi::shared {

/// False if this process has UPSWEEP_SHARED_MEMORY=0.
bool allowed();

/// Makes a window for `comm`, which must return its errors, if its ranks share memory and have
/// room. Collective, with the same answer on all ranks.
bool open_arena(MPI_Comm comm);

/// What a slab_set needs of the memory that it lies in.
struct shared_window {
  /// Whether it is still mapped, and whether its ranks outnumber their cores.
  bool open = false, crowded = false;

  /// Lets MPI move the program's own messages.
  virtual void drive_progress() const = 0;

 protected:
  ~shared_window() = default;
};

/// One slab of each rank of a communicator.
class slab_set {
 public:
  /// Collective, and null on all ranks or on none. It costs one short allgather, unless no window
  /// covers `comm` and `may_open` lets it make one.
  static std::unique_ptr<slab_set> take(MPI_Comm comm, bool wanted, bool may_open);

  slab_set(const shared_window& from, int rank, std::vector<slab*> slabs, pid_t next);
  ~slab_set();
  slab_set(const slab_set&) = delete;
  slab_set& operator=(const slab_set&) = delete;

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return static_cast<int>(slabs_.size()); }
  [[nodiscard]] slab& of(int rank) const { return *slabs_[rank]; }

  /// The process of the next rank, if the kernel lets ranks copy to and from each other; else 0.
  [[nodiscard]] pid_t next_process() const { return next_; }

  /// False once MPI_Finalize has freed the window.
  [[nodiscard]] bool is_open() const { return window_.open; }

  /// Returns `flag` once it is at least `least`, or its owner is done with step `last`, or has a
  /// rival_call(). Meanwhile MPI makes progress, since the owner may itself be waiting for one of
  /// the program's messages.
  std::uint64_t await(int owner, const counter& flag, std::uint64_t least,
                      std::uint64_t last) const {
    const std::uint64_t seen = flag.load(std::memory_order_acquire);
    return seen >= least ? seen : spin(owner, flag, least, last);
  }

  void drive_progress() const { window_.drive_progress(); }

  /// Ranks that disagree on a call may climb different trees, and wait for each other with nothing
  /// posted. So each says what it takes the pass that starts at `step` to be.
  void enter(std::uint64_t step, std::uint64_t call) const;

  /// What `owner` entered, if it is in this rank's pass and takes that for another call.
  [[nodiscard]] std::optional<std::uint64_t> rival_call(int owner) const;

 private:
  std::uint64_t spin(int owner, const counter& flag, std::uint64_t least, std::uint64_t last) const;

  const shared_window& window_;
  int rank_;
  pid_t next_;
  std::vector<slab*> slabs_;
};

}  // namespace upsweep::mpi::shared
