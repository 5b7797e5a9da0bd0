// Which way each collective call of a communicator goes, for the typed interface and the drop-in.
// Every choice here comes out alike on all ranks, and no way changes a bit of a result.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <optional>

#include "mpi/channel.hpp"
#include "mpi/job.hpp"
#include "mpi/shared/team.hpp"

namespace upsweep::mpi {

enum class way : std::uint8_t {
  shared_memory,
  schedule,  ///< over messages, and between nodes with shared memory within each
  host,      ///< the caller gives the call to MPI's own collective
  gathered,  ///< the host's allgather, and a fold on each rank
};

struct route_settings {
  collectives::selection table;
  /// Whether this rank would use shared memory, and whether UPSWEEP_CHECK is on for all.
  bool shares = false, checks = false;
  /// As in the drop-in: the caller can give a call to the host, so a route sets up only what pays.
  bool has_host = false;
  /// As communicator_options::node.
  int node = 0;
};

/// Collective. The table in the file that UPSWEEP_TUNING names on rank 0, or else the default one.
/// If that file cannot be read or is wrong, every rank throws std::invalid_argument.
collectives::selection tuned_table(MPI_Comm comm);

/// One thread at a time may use it.
class route {
 public:
  /// Borrows `settings`. With a host it borrows `comm` too, and sends nothing yet. Without, it is
  /// collective, and works on a duplicate.
  route(MPI_Comm comm, const route_settings& settings);

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool shares_memory() const {
    return node_ || (messages_ && messages_->shares_memory());
  }

  /// 1 until there is a channel.
  [[nodiscard]] int nodes() const { return messages_ ? messages_->nodes().nodes() : 1; }

  /// Always there on a route without a host.
  [[nodiscard]] channel& messages() { return *messages_; }

  /// Spans a call, whatever its arguments. Within it comes one run(), withdraw() or pass_empty().
  /// Collective, since it sets up what calls need.
  [[nodiscard]] shared::call_scope begin() {
    ++calls_;
    if (!node_ && !tried_channel_) prepare();
    return shared::call_scope(node_);
  }

  /// Returns false if all ranks are to give the call to the host. `packs` says whether this rank's
  /// data must be packed.
  bool run(const job& work, bool packs = false) {
    if (settings_.checks || is_long_move(work) || !suits_node(work)) {
      return meet_and_run(work, packs);
    }
    node_->run(work);
    return true;
  }

  /// False if run() will leave the call to the host, given that this rank's data must be packed.
  [[nodiscard]] bool takes_packed(const job& work) const {
    return !is_long_move(work) && way_of(work) != way::host;
  }

  /// Whether run() can do `work` on a packed_array.
  [[nodiscard]] bool packs_in_pieces(const job& work) const {
    return suits_node(work) ||
           (work.bytes > longest_packed_move && is_elementwise(work.kind) && nodes() > 1);
  }

  /// This rank has no part in the call, which the others most likely take to be `work`. Those that
  /// depend on it get an error.
  void withdraw(const job& work);

  /// For a call on no bytes, which waits for nobody unless the calls are checked.
  void pass_empty(const job& work) { settings_.checks ? void(meet(work, false)) : withdraw(work); }

 private:
  // Up to this length, packing a whole message at once is as fast as the host's packing in parts.
  static constexpr std::size_t longest_packed_move = 65536;

  /// Such a call goes to the host if any rank must pack, so the ranks vote on it. Between nodes a
  /// vote would cost more than packing does.
  [[nodiscard]] bool is_long_move(const job& work) const {
    const std::size_t blocks = work.kind == collective::broadcast ? 1 : size_;
    return work.bytes * blocks > longest_packed_move && !has_operator(work.kind) &&
           settings_.has_host && nodes() == 1;
  }
  [[nodiscard]] bool meets_on_node(collective kind) const {
    return node_ && !settings_.table.is_named(kind);
  }
  [[nodiscard]] bool suits_node(const job& work) const {
    return meets_on_node(work.kind) && node_->suits(work);
  }

  [[nodiscard]] way way_of(const job& work) const;
  [[nodiscard]] bool meets_through_host(collective kind) const;
  bool meet(const job& work, bool packs);
  bool meet_and_run(const job& work, bool packs);
  void prepare();
  void share_memory();
  void open_channel();

  const route_settings& settings_;
  MPI_Comm comm_;
  int rank_, size_;
  /// Those that were refused too.
  std::uint64_t calls_ = 0;
  bool tried_channel_ = false;
  std::optional<shared::team> node_;
  std::optional<channel> messages_;
};

}  // namespace upsweep::mpi
