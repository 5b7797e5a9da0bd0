// Which way each communicator's calls go. Every choice here comes out alike on all its ranks.
#pragma once

#include <mpi.h>

#include <atomic>
#include <cstdint>
#include <optional>

#include <upsweep/mpi/communicator.hpp>

#include "mpi/shared/team.hpp"

namespace upsweep::pmpi {

using collectives::collective;
using mpi::shared::job;

enum class way : std::uint8_t {
  host,
  shared_memory,
  messages,
  /// The host gathers the operands and each rank folds them: slow, but it needs no resources.
  gathered,
};

class router;

/// What the drop-in keeps for one communicator. MPI lets one thread at a time call its collectives.
class route {
 public:
  route(router& owner, MPI_Comm comm);
  ~route();
  route(const route&) = delete;
  route& operator=(const route&) = delete;

  /// False for a single rank, an inter-communicator, and one that reaches beyond MPI_COMM_WORLD.
  [[nodiscard]] bool is_handled() const { return handled_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  /// Collective, since it sets up what the call needs. It does not look at the arrays.
  way choose(const job& work) {
    return node_ && node_->suits(work) ? way::shared_memory : choose_further(work);
  }

  /// Collective.
  bool holds_on_any_rank(bool holds);

  void run(way how, const job& work) {
    how == way::shared_memory ? node_->run(work) : run_without_sharing(how, work);
  }

 private:
  way choose_further(const job& work);
  void run_without_sharing(way how, const job& work);
  void make_duplicate();
  void gather_and_fold(const job& work, const std::byte* in, int covered) const;

  router& router_;
  MPI_Comm comm_;
  int rank_ = 0, size_ = 0, young_calls_ = 0;
  bool handled_ = false, tried_sharing_ = false, tried_duplicate_ = false;
  std::optional<mpi::shared::team> node_;
  std::optional<mpi::communicator> duplicate_;
};

/// Keeps each route as an attribute of its communicator, so that it goes when that does.
class router {
 public:
  router(collectives::selection table, bool shares);
  ~router();
  router(const router&) = delete;
  router& operator=(const router&) = delete;

  /// Null if `comm` is not a communicator, or is MPI_COMM_SELF. It sends nothing.
  route* find(MPI_Comm comm) { return comm == MPI_COMM_WORLD ? &world_ : find_other(comm); }

 private:
  friend route;

  route* find_other(MPI_Comm comm);

  collectives::selection table_;
  bool shares_;
  int key_ = MPI_KEYVAL_INVALID;
  route world_;
};

}  // namespace upsweep::pmpi
