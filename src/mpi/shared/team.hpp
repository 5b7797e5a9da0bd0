// Collectives among the ranks of one node, through shared memory.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>

#include <upsweep/collectives/combiner.hpp>

#include "mpi/shared/arena.hpp"
#include "mpi/shared/trials.hpp"

namespace upsweep::mpi::shared {

using collectives::collective;

/// A call whose arguments are known to be good. The arrays are as for mpi::call, in place or not.
struct job {
  collective kind = collective::barrier;
  const std::byte* in = nullptr;
  std::byte* out = nullptr;
  /// Of one block.
  std::size_t bytes = 0;
  int root = 0;
  /// Only for the collectives that combine.
  const collectives::combiner* op = nullptr;
};

constexpr bool is_scan(collective kind) {
  return kind == collective::scan || kind == collective::exclusive_scan;
}

/// How many ranks, from the first, a rank's result of a reduction or a scan covers.
constexpr int ranks_covered(const job& work, int rank, int size) {
  if (is_scan(work.kind)) return work.kind == collective::scan ? rank + 1 : rank;
  return work.kind == collective::reduce && rank != work.root ? 0 : size;
}

/// The last step begun, and one that every other rank is known to be done with.
struct ring_position {
  std::uint64_t step = 0, all_done = 0;
};

/// The partial results that a fold may hold at once.
inline constexpr std::size_t fold_slots = std::bit_width(unsigned{most_ranks});

class team {
 public:
  explicit team(std::unique_ptr<lease> slabs);

  /// Whether run() can do `work`, and is faster than messages. The same on every rank.
  [[nodiscard]] bool suits(const job& work) const;

  /// Gives the bits that the message algorithms give, and fails as the executor does.
  void run(const job& work);

 private:
  void run_the_faster_way(const job& work);

  struct alignas(4096) scratch {
    std::byte bytes[(fold_slots + 1) * slot_bytes];
  };

  std::unique_ptr<lease> slabs_;
  std::unique_ptr<scratch> scratch_;
  ring_position place_;
  unsigned calls_ = 0;
  /// By collective, and by length in powers of four.
  std::array<std::array<trials, 7>, collectives::all_collectives.size()> trials_;
};

}  // namespace upsweep::mpi::shared
