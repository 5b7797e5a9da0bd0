// MPI_Reduce_scatter, as reductions that a route has. All of those have one grouping.
#include <algorithm>
#include <cstdint>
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

/// How blocks of different lengths are reduced.
enum class method : std::uint8_t {
  by_block,  ///< each to its owner: no copy, but a call for each
  padded,    ///< as a reduce-scatter of equal blocks
  whole,     ///< all ranks get them all, which sends twice the bytes
};

/// Copies the blocks to `to`, each in `longest` bytes. The padding comes from the start of the
/// array, since a user's operator may not take any bytes for an element.
template <class Count>
void pad_blocks(std::byte* to, const std::byte* array, std::span<const Count> counts,
                std::size_t unit, std::size_t longest) {
  const std::byte* block = array;
  for (const Count count : counts) {
    const std::size_t bytes = count * unit;
    std::memcpy(to, block, bytes);
    std::memcpy(to + bytes, array, longest - bytes);
    block += bytes;
    to += longest;
  }
}

template <class Count>
method method_for(std::span<const Count> counts, std::size_t total, std::size_t unit, int nodes) {
  // A reduction of this much for each rank costs far more than its start.
  const std::size_t long_share = nodes == 1 ? 2048 : 24576;
  // Those take a link's two directions in turn, so between nodes padding pays up to this block.
  constexpr std::size_t longest_padded = std::size_t{512} << 10;
  const std::size_t owners = counts.size() - std::ranges::count(counts, 0);
  if (owners == 1) return method::by_block;
  const std::size_t mean = total * unit / owners;
  const bool is_long = mean >= long_share * counts.size();
  if (std::ranges::max(counts) * counts.size() > 2 * total) {
    return is_long ? method::by_block : method::whole;
  }
  return is_long && (nodes == 1 || mean > longest_padded) ? method::by_block : method::padded;
}

template <class Count>
outcome reduce_uneven(const arguments& call, std::span<const Count> counts, mpi::route& group) {
  reduction data(call);
  if (data.op() == nullptr) {
    run_or_withdraw(group, {collective::allreduce});
    return data.fitness();
  }
  const int rank = group.rank();
  const std::size_t unit = data.type().size, own = counts[rank];
  const std::size_t before = std::accumulate(counts.begin(), counts.begin() + rank, MPI_Count{0});
  const std::size_t total = std::accumulate(counts.begin(), counts.end(), MPI_Count{0});
  const std::size_t longest = std::ranges::max(counts) * unit;
  const method way = method_for(counts, total, unit, group.nodes());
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
    if (way == method::by_block) {
      out = may_write ? input + before * unit : output;
    } else if (way == method::padded) {
      out = room.allocate(longest * counts.size());
      pad_blocks(out, input, counts, unit, longest);
    } else {
      out = may_write ? input : room.allocate(total * unit);
      if (!may_write) std::memcpy(out, input, total * unit);
    }
    in = way == method::by_block ? input : out;
  });

  const auto run = [&](const mpi::job& work) {
    failure.guard([&] { run_or_withdraw(group, work); });
  };
  if (way == method::by_block) {
    std::byte* block = in;
    for (int owner = 0; owner < group.size(); ++owner) {
      const std::size_t bytes = counts[owner] * unit;
      if (bytes == 0) continue;
      // A rank that gets nothing runs in place, which leaves its input as it is.
      run({collective::reduce, block, owner == rank ? out : block, bytes, owner, data.op()});
      if (block != nullptr) block += bytes;
    }
  } else if (way == method::padded) {
    run({collective::reduce_scatter, in, out, longest, 0, data.op()});
  } else {
    run({collective::allreduce, in, out, total * unit, 0, data.op()});
  }
  failure.rethrow_if_any();
  if (in != nullptr && own != 0) data.write(way == method::whole ? out + before * unit : out, own);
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
