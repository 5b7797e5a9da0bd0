#include <algorithm>
#include <bit>
#include <vector>

#include "mpi/environment.hpp"
#include "mpi/failures.hpp"
#include "mpi/route.hpp"
#include "mpi/shared/fold.hpp"

namespace upsweep::mpi {
namespace {

constexpr std::size_t short_gather_bytes = 65536;

/// Folds the blocks at `in` of the first `covered` ranks, unless there has been a failure.
void fold_block(MPI_Comm comm, std::size_t ranks, const job& work, const std::byte* in, int covered,
                held_failure& failure) {
  const std::size_t unit = work.op->element_bytes;
  const std::size_t segment =
      std::min(work.bytes, std::max<std::size_t>(1, short_gather_bytes / ranks / unit) * unit);
  std::vector<std::byte> room((ranks + std::bit_width(ranks)) * segment);
  for (std::size_t at = 0; at < work.bytes; at += segment) {
    const std::size_t bytes = std::min(segment, work.bytes - at);
    const int count = static_cast<int>(bytes);
    throw_on_error(PMPI_Allgather(in + at, count, MPI_BYTE, room.data(), count, MPI_BYTE, comm),
                   "MPI_Allgather");
    if (covered == 0 || failure) continue;
    const auto operand = [&](int r) -> const std::byte* { return &room[r * bytes]; };
    failure.guard([&] {
      shared::folder{*work.op, bytes, &room[ranks * segment], operand}.fold(work.out + at, covered,
                                                                            is_scan(work.kind));
    });
  }
}

}  // namespace

bool is_costly_to_gather(const job& work, int ranks) {
  const std::size_t blocks = blocks_of(work.kind, 0, ranks, work.root).in * ranks;
  return work.bytes > short_gather_bytes / blocks;
}

void gather_and_fold(MPI_Comm comm, const job& work) {
  const int rank = rank_in(comm), size = size_of(comm);
  held_failure failure;
  if (work.kind != collective::reduce_scatter) {
    fold_block(comm, size, work, work.in, ranks_covered(work, rank, size), failure);
  } else {
    for (int owner = 0; owner < size; ++owner) {
      fold_block(comm, size, work, work.in + owner * work.bytes, owner == rank ? size : 0, failure);
    }
  }
  failure.rethrow_if_any();
}

}  // namespace upsweep::mpi
