// MPI_Reduce_scatter, as reductions that a route has. All of those have one grouping.
#include <algorithm>
#include <cstring>
#include <numeric>
#include <span>

#include "mpi/failures.hpp"
#include "mpi/pmpi/reduction.hpp"

namespace upsweep::pmpi {
namespace {

using collectives::collective;

/// One call on a route. Without arrays this rank stays out of it, and the others learn so.
void run_or_withdraw(mpi::route& group, const mpi::job& work) {
  const auto scope = group.begin();
  work.in != nullptr ? void(group.run(work)) : group.withdraw(work);
}

/// Long blocks are each reduced to their owner, with no copy. Short ones would each cost a call, so
/// all ranks get them all.
template <class Count>
outcome reduce_uneven(const arguments& call, std::span<const Count> counts, mpi::route& group) {
  // A reduction of this much for each rank costs far more than its start.
  constexpr std::size_t long_share = 2048;
  reduction data(call);
  if (data.op() == nullptr) {
    run_or_withdraw(group, {collective::allreduce});
    return data.fitness();
  }
  const int rank = group.rank();
  const std::size_t unit = data.type().size, own = counts[rank];
  const std::size_t before = std::accumulate(counts.begin(), counts.begin() + rank, MPI_Count{0});
  const std::size_t total = std::accumulate(counts.begin(), counts.end(), MPI_Count{0});
  const std::size_t owners = counts.size() - std::ranges::count(counts, 0);
  const bool by_block = owners == 1 || total * unit / owners >= long_share * counts.size();
  if (unit == 0) return data.fitness();

  mpi::held_failure failure;
  staging room;
  std::byte *in = nullptr, *out = nullptr;
  failure.guard([&] {
    if (data.fitness() != outcome::taken) return;
    std::byte* output = own != 0 ? data.plain_output() : nullptr;
    std::byte* input = data.read(total);
    const bool may_write = !data.type().is_plain() || input == output;
    if (output != nullptr && !may_write &&
        !apart(detail::byte_range_of(input, total * unit),
               detail::byte_range_of(output, own * unit))) {
      mpi::refuse_overlap(collective::reduce_scatter);
    }
    if (by_block) {
      out = may_write ? input + before * unit : output;
    } else {
      out = may_write ? input : room.allocate(total * unit);
      if (!may_write) std::memcpy(out, input, total * unit);
    }
    in = by_block ? input : out;
  });

  const auto run = [&](const mpi::job& work) {
    failure.guard([&] { run_or_withdraw(group, work); });
  };
  if (by_block) {
    std::byte* block = in;
    for (int owner = 0; owner < group.size(); ++owner) {
      const std::size_t bytes = counts[owner] * unit;
      if (bytes == 0) continue;
      // A rank that gets nothing runs in place, which leaves its input as it is.
      run({collective::reduce, block, owner == rank ? out : block, bytes, owner, data.op()});
      if (block != nullptr) block += bytes;
    }
  } else {
    run({collective::allreduce, in, out, total * unit, 0, data.op()});
  }
  failure.rethrow_if_any();
  if (in != nullptr && own != 0) data.write(by_block ? out : out + before * unit, own);
  return data.fitness();
}

}  // namespace

template <class Count>
verdict take_reduce_scatter(const arguments& call, const Count* counts) {
  bool is_even = false;
  const verdict uneven = on_route(call.comm, [&](attachment& found) {
    const std::span all(counts, counts != nullptr ? found.route->size() : 0);
    if (all.empty() || std::ranges::min(all) < 0) {
      run_or_withdraw(*found.route, {collective::allreduce});
      return outcome::invalid;
    }
    is_even = std::ranges::count(all, all[0]) == std::ssize(all);
    return is_even ? outcome::taken : reduce_uneven(call, all, *found.route);
  });
  if (!is_even) return uneven;
  arguments blocks = call;
  blocks.send.count = blocks.receive.count = counts[0];
  return take(collective::reduce_scatter, blocks);
}

template verdict take_reduce_scatter(const arguments&, const int*);
template verdict take_reduce_scatter(const arguments&, const MPI_Count*);

}  // namespace upsweep::pmpi
