// Runs jobs by schedules: over messages on a private communicator and, where that spans nodes,
// through the shared memory of each.
#pragma once

#include <mpi.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <upsweep/collectives/selection.hpp>
#include <upsweep/mpi/executor.hpp>

#include "mpi/job.hpp"
#include "mpi/shared/team.hpp"

namespace upsweep::mpi {

class node_stages;

class channel {
 public:
  /// Takes over `made`, which carries no messages of the program's. Borrows `table`.
  channel(MPI_Comm made, const collectives::selection& table);
  ~channel();

  /// Communicators in use, and those never freed since a failed call may have left them a message.
  static inline std::atomic<int> held = 0;

  /// Collective, before the first call. Until then the ranks are taken to be on one node. The other
  /// arguments are as for slab_set::take.
  void place(collectives::placement nodes, bool shares, bool may_open);

  [[nodiscard]] const collectives::placement& nodes() const { return nodes_; }
  [[nodiscard]] bool shares_memory() const { return node_.has_value(); }

  /// `number` is the call's, which is the same on all ranks. Only an elementwise call may have a
  /// packed_array, and then it has no other array.
  void run(const job& work, std::uint64_t number);

  /// In place of that: the ranks that depend on this one throw. It reads no array.
  void withdraw(const job& work, std::uint64_t number) noexcept;

  /// Follows a change of the table.
  void forget_plans() { caches_ = {}; }

  [[nodiscard]] MPI_Comm native() const { return comm_; }
  [[nodiscard]] executor& runner() { return *runner_; }

 private:
  /// Everything about a call that its schedules depend on. No call has a unit of 0.
  struct shape {
    std::size_t bytes = 0, unit = 0;
    int root = 0;
    bool in_place = false;
    collectives::operator_class op{};

    friend bool operator==(const shape&, const shape&) = default;
  };

  struct plan {
    shape key;
    /// `repeated` runs on `repeats` segments, and then `last` on what is left.
    std::size_t repeats = 0, segment_bytes = 0;
    collectives::schedule repeated, last;
  };

  /// The latest plans of one collective.
  struct plan_cache {
    std::vector<plan> plans;
    plan* latest = nullptr;
    std::size_t oldest = 0;
  };

  const plan& plan_for(const job& work, bool in_place);
  const plan& find_or_make(collective kind, const shape& key, plan_cache& cache);
  void withdraw(const job& work, std::uint64_t number, node_stages& stages) noexcept;
  void run_segments(const job& work, const plan& steps, arrays part);
  void run_packed(const job& work, std::uint64_t number);

  MPI_Comm comm_;
  std::optional<executor> runner_{comm_};
  bool may_have_strays_ = false;
  int rank_, size_;
  collectives::placement nodes_ = collectives::placement::on_one_node(size_);
  std::optional<shared::team> node_;
  const collectives::selection& table_;
  std::array<plan_cache, collectives::all_collectives.size()> caches_;
};

}  // namespace upsweep::mpi
