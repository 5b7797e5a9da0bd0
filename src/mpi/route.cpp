#include "mpi/route.hpp"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "mpi/agreement.hpp"
#include "mpi/failures.hpp"
#include "mpi/nodes.hpp"
#include "mpi/shared/fold.hpp"

namespace upsweep::mpi {
namespace {

// A channel costs about as much as this many short calls, so a communicator that is made for only
// a few never gets one, unless it has much to gather.
constexpr std::uint64_t calls_before_channel = 16;

// MPICH has 2,048 communicators in all, and the program may need them.
constexpr int most_channels = 64;

// Known in the drop-in once MPI_COMM_WORLD has a channel. If not, no part of it spans nodes either.
bool world_spans_nodes = false;

/// Whether `any` is set on any rank.
job vote_on(std::byte& any) {
  static const auto either_bit = collectives::make_combiner<unsigned char>(bit_or{});
  return {collective::allreduce, &any, &any, 1, 0, &either_bit};
}

constexpr std::size_t short_gather_bytes = 65536;

/// Whether a channel would cost less than one gather_and_fold().
bool is_costly_to_gather(const job& work, int ranks) {
  const std::size_t blocks = blocks_of(work.kind, 0, ranks, work.root).in * ranks;
  return work.bytes > short_gather_bytes / blocks;
}

/// The host gathers the operands and each rank folds them: slow, but it needs no resources. If the
/// operator throws, this rank still gives all its operands.
void gather_and_fold(MPI_Comm comm, const job& work) {
  const int rank = rank_in(comm);
  const std::size_t ranks = size_of(comm), unit = work.unit();
  const std::size_t segment =
      std::min(work.bytes, std::max<std::size_t>(1, short_gather_bytes / ranks / unit) * unit);
  std::vector<std::byte> room((ranks + std::bit_width(ranks)) * segment);
  // Of a reduce-scatter's blocks, a rank folds only its own.
  const bool scatters = work.kind == collective::reduce_scatter;
  const int covered = ranks_covered(work, rank, static_cast<int>(ranks));
  held_failure failure;
  for (int block = 0; block < (scatters ? static_cast<int>(ranks) : 1); ++block) {
    for (std::size_t at = 0; at < work.bytes; at += segment) {
      const int bytes = static_cast<int>(std::min(segment, work.bytes - at));
      throw_on_error(PMPI_Allgather(work.in + block * work.bytes + at, bytes, MPI_BYTE, room.data(),
                                    bytes, MPI_BYTE, comm),
                     "MPI_Allgather");
      if (covered == 0 || (scatters && block != rank) || failure) continue;
      const auto operand = [&](std::size_t r) -> const std::byte* { return &room[r * bytes]; };
      const shared::folder tree{*work.op, static_cast<std::size_t>(bytes), &room[ranks * segment],
                                operand};
      failure.guard([&] { tree.fold(work.out + at, covered, is_scan(work.kind)); });
    }
  }
  failure.rethrow_if_any();
}

}  // namespace

route::route(MPI_Comm comm, const route_settings& settings)
    : settings_(settings), comm_(comm), rank_(rank_in(comm)), size_(size_of(comm)) {
  if (settings.has_host) return;
  throw_on_error(MPI_Comm_dup(comm, &comm_), "MPI_Comm_dup");
  messages_.emplace(comm_, settings.table);
  tried_channel_ = true;
  messages_->place(find_placement(comm_, settings.node), settings.shares, true);
  if (nodes() == 1) share_memory();
}

// Only moves go to the host. Its reductions round differently, Open MPI 4.1 saturates sums of
// bytes, and both it and MPICH 4.0 compare some unsigned values as signed.
way route::way_of(const job& work) const {
  if (suits_node(work)) return way::shared_memory;
  if (settings_.has_host && !has_operator(work.kind) && (node_ || !messages_)) return way::host;
  return messages_ ? way::schedule : way::gathered;
}

bool route::meet_and_run(const job& work, bool packs) {
  if (meet(work, packs)) return false;
  if (!tried_channel_ && way_of(work) == way::gathered &&
      (node_ || is_costly_to_gather(work, size_))) {
    open_channel();
  } else if (!tried_channel_ && !node_ && world_spans_nodes && is_long_move(work)) {
    // The host might send each byte to a node several times. A rank that must pack has not done so.
    open_channel();
    if (on_any_rank(comm_, packs)) return false;
  }
  switch (way_of(work)) {
    case way::shared_memory:
      node_->run(work);
      break;
    case way::schedule:
      messages_->run(work, calls_);
      break;
    case way::gathered:
      gather_and_fold(comm_, work);
      break;
    case way::host:
      return false;
  }
  return true;
}

/// With no other means, a rank that stayed away from the host's collective would meet the others in
/// their next one. None stays away from a barrier.
bool route::meets_through_host(collective kind) const {
  return settings_.checks || (!node_ && !messages_ && kind != collective::barrier);
}

/// Throws if a rank has withdrawn, wherever the call's own way would not show that. Returns whether
/// the ranks voted for the host.
bool route::meet(const job& work, bool packs) {
  if (meets_through_host(work.kind)) {
    require_same_call(comm_, work, settings_.checks ? &settings_.table : nullptr, nodes());
  }
  const bool votes = is_long_move(work);
  if (meets_on_node(work.kind)) {
    return (votes || !node_->suits(work)) && node_->meet(work, votes && packs);
  }
  if (!votes || !messages_) return false;
  auto any = static_cast<std::byte>(packs);
  messages_->run(vote_on(any), calls_);
  return any != std::byte{};
}

void route::withdraw(const job& work) {
  if (meets_through_host(work.kind)) return stay_out_of_call(comm_, work.kind);
  if (meets_on_node(work.kind) || !messages_) return;  // the end of the call's scope tells the node
  std::byte any{};
  messages_->withdraw(is_long_move(work) ? vote_on(any) : work, calls_);
}

void route::prepare() {
  if (calls_ == 1 && settings_.shares) share_memory();
  if (!node_ && (comm_ == MPI_COMM_WORLD || calls_ > calls_before_channel)) open_channel();
}

void route::share_memory() {
  const bool wanted = settings_.shares && !is_set_apart(comm_);
  if (auto slabs = shared::slab_set::take(comm_, wanted, !settings_.has_host)) {
    node_.emplace(std::move(slabs));
  }
}

void route::open_channel() {
  tried_channel_ = true;
  const bool is_full = on_any_rank(comm_, channel::held >= most_channels);
  if (is_full && comm_ != MPI_COMM_WORLD) return;
  // MPI_Comm_dup would run the callbacks of the program's attributes.
  MPI_Comm made = MPI_COMM_NULL;
  throw_on_error(MPI_Comm_split(comm_, 0, 0, &made), "MPI_Comm_split");
  messages_.emplace(made, settings_.table);
  if (node_ || (comm_ != MPI_COMM_WORLD && !world_spans_nodes)) return;
  messages_->place(find_placement(made), settings_.shares, false);
  if (comm_ == MPI_COMM_WORLD) world_spans_nodes = nodes() > 1;
}

}  // namespace upsweep::mpi
