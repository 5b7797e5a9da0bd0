#include <algorithm>
#include <array>
#include <numeric>

#include <upsweep/detail/mpi/split_array.hpp>
#include <upsweep/detail/simd/ieee_scope.hpp>

namespace upsweep::detail {
namespace {

using order::tile_size;

tile_run run_of(std::uint64_t first_tile, std::uint64_t last_tile) {
  const std::size_t tiles = last_tile - first_tile;
  const std::size_t head = std::min(tiles, order::until_start(tiles_per_group, first_tile));
  return {head, (tiles - head) / tiles_per_group, (tiles - head) % tiles_per_group};
}

/// Rank r has items [starts[r], starts[r + 1]), and gets those from `wanted(r)`, which never
/// decreases with r, up to its own. They come from 1, 2, 4, ... ranks back, each item once. In
/// `items` they are followed by those of its own that the next rank wants.
template <class Wanted>
void gather_from_earlier(mpi::communicator& comm, const std::vector<std::uint64_t>& starts,
                         Wanted wanted, void* items, std::size_t item_bytes) {
  const int rank = comm.rank();
  const std::uint64_t kept_from = std::max(starts[rank], wanted(rank + 1));
  const auto place_of = [&](std::uint64_t item) {
    return collectives::output + (item < starts[rank]
                                      ? item - wanted(rank)
                                      : starts[rank] - wanted(rank) + item - kept_from);
  };
  collectives::schedule steps;
  for (int d = 1; d < comm.size(); d *= 2) {
    // What a sender has by now, which is from d ranks, and the rank d ahead of it wants.
    const auto offered_by = [&](int sender) {
      const std::uint64_t last = starts[sender + 1];
      const std::uint64_t first = std::max(starts[std::max(0, sender + 1 - d)], wanted(sender + d));
      return std::array{first, last - std::min(first, last)};
    };
    if (rank + d < comm.size()) {
      const auto [first, count] = offered_by(rank);
      steps.send(rank + d, place_of(first), count);
    }
    if (rank - d >= 0) {
      const auto [first, count] = offered_by(rank - d);
      steps.receive(rank - d, place_of(first), count);
    }
    steps.wait();
  }
  comm.executor().run(steps, {nullptr, items, {.element_bytes = item_bytes}});
}

/// The same for all earlier items, by an allgather of blocks of `longest` items. On nodes of
/// several ranks that brings each item to a node once, and not once for each of its ranks.
void gather_by_nodes(mpi::communicator& comm, const std::vector<std::uint64_t>& starts,
                     std::size_t longest, std::byte* items, std::size_t item_bytes) {
  const std::size_t block = longest * item_bytes, rank = comm.rank();
  const auto bytes_of = [&](std::size_t r) { return (starts[r + 1] - starts[r]) * item_bytes; };
  std::vector<std::byte> all;
  try {
    all.resize(comm.size() * block);
  } catch (...) {
    comm.withdraw(mpi::collective::allgather, block);
    throw;
  }
  // The last rank's items are wanted by none, and need not be there.
  const std::size_t own = rank + 2 < starts.size() ? bytes_of(rank) : 0;
  std::copy_n(items + starts[rank] * item_bytes, own, all.data() + rank * block);
  comm.allgather(std::span(all).subspan(rank * block, block), all);
  for (std::size_t r = 0; r < rank; ++r) {
    std::copy_n(all.data() + r * block, bytes_of(r), items + starts[r] * item_bytes);
  }
}

}  // namespace

split_array::split_array(mpi::communicator& comm, std::size_t n)
    : comm_(comm), starts_(comm.size() + 1), summary_starts_(1) {
  comm.allgather(std::array<std::uint64_t, 1>{n}, std::span(starts_).subspan(1));
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (int r = 0; r < comm.size(); ++r) {
    const tile_run run = run_of(starts_[r] / tile_size, starts_[r + 1] / tile_size);
    summary_starts_.push_back(summary_starts_.back() + run.size());
    if (r <= comm.rank()) runs.push_back(run);
  }
  start = starts_[comm.rank()];
  borrowed = start % tile_size;
  if (borrowed != 0 && borrowed + n >= tile_size) head = tile_size - borrowed;
  body = (n - head) / tile_size * tile_size;
  tail = n - head - body;
}

void split_array::share_elements(void* elements, std::size_t element_bytes) const {
  const auto tile_start = [this](int rank) { return starts_[rank] / tile_size * tile_size; };
  gather_from_earlier(comm_, starts_, tile_start, elements, element_bytes);
}

void split_array::share_summaries(void* summaries, std::size_t summary_bytes) const {
  const auto& starts = summary_starts_;
  const std::size_t ranks = comm_.size(), nodes = comm_.nodes().nodes();
  std::size_t longest = 0;
  for (std::size_t r = 0; r + 1 < ranks; ++r)
    longest = std::max<std::size_t>(longest, starts[r + 1] - starts[r]);
  // Otherwise a rank gets half of the summaries on average, most of them from other nodes.
  if (nodes > 1 && 2 * nodes * longest < starts[ranks - 1]) {
    return gather_by_nodes(comm_, starts, longest, static_cast<std::byte*>(summaries),
                           summary_bytes);
  }
  const auto all = [](int) { return std::uint64_t{0}; };
  gather_from_earlier(comm_, summary_starts_, all, summaries, summary_bytes);
}

// Flattened, or the linker might pick a copy of the order that was compiled with a user's flags.
template <class Op, class C>
[[gnu::flatten]] void compiled_summaries<Op, C, true>::make(const Order& order, tile_run run,
                                                            const partial_type* totals,
                                                            partial_type* to) {
  const simd::ieee_scope mode;
  generic_summaries<Order>::make(order, run, totals, to);
}

template <class Op, class C>
[[gnu::flatten]] void compiled_summaries<Op, C, true>::replay(order::accumulator<Order>& state,
                                                              std::span<const tile_run> runs,
                                                              const partial_type* summaries) {
  const simd::ieee_scope mode;
  generic_summaries<Order>::replay(state, runs, summaries);
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are types
#define UPSWEEP_INSTANTIATE(Op, T) template struct compiled_summaries<Op, T>;
UPSWEEP_KERNELS(UPSWEEP_INSTANTIATE)
#undef UPSWEEP_INSTANTIATE

}  // namespace upsweep::detail
