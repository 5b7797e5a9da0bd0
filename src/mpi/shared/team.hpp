// Collectives among the ranks of one node, through shared memory.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "mpi/job.hpp"
#include "mpi/shared/arena.hpp"
#include "mpi/shared/tree.hpp"
#include "mpi/shared/trials.hpp"

namespace upsweep::mpi::shared {

struct ring_position {
  /// The last step begun, the last that this call has, and one that all others are done with.
  std::uint64_t step = 0, last_of_call = 0, all_done = 0;
  /// What this rank last posted in each place.
  std::array<std::uint64_t, cell_count> cell_steps{};
  std::array<std::uint64_t, slot_count> slot_steps{};
};

// Up to this many ranks, each reads the others' slabs itself. That takes one hop, where a tree
// takes four, but its cost grows with the ranks.
inline constexpr int most_flat_ranks = 64;

// The reads of this many children overlap, and three such levels reach 512 ranks.
inline constexpr int usual_fan_out = 8;

/// The partial results that a fold may hold at once.
inline constexpr std::size_t fold_slots = std::bit_width(unsigned{most_flat_ranks});

/// After those, the scratch has a slot for a result and one for a piece of a packed input.
inline constexpr std::size_t result_at = fold_slots * slot_bytes, input_at = result_at + slot_bytes;

/// The same on every rank. Neither may exceed most_flat_ranks, and neither changes a result.
struct team_shape {
  /// A team of more ranks is large.
  int flat_ranks = most_flat_ranks;
  /// Of a large team's trees: a power of two, from 2.
  int fan_out = usual_fan_out;
};

class team {
 public:
  explicit team(std::unique_ptr<slab_set> slabs, team_shape shape = {});

  /// Whether run() can do `work`, and is faster than messages. The same on every rank.
  [[nodiscard]] bool suits(const job& work) const {
    return (!large_ && work.bytes <= slot_bytes / most_flat_ranks) || suits_longer(work);
  }

  /// Gives the bits that the message algorithms give, and fails as the executor does. Needs a
  /// call_scope.
  void run(const job& work);

  /// Returns once every rank has come with the same call, and says whether `holds` on any. Else it
  /// throws, so none enters another way of running `work` alone. Needs a call_scope.
  bool meet(const job& work, bool holds = false);

 private:
  friend class call_scope;

  [[nodiscard]] bool suits_longer(const job& work) const;
  void end_pass();

  struct alignas(4096) scratch {
    std::byte bytes[input_at + slot_bytes];
  };

  std::unique_ptr<slab_set> slabs_;
  std::unique_ptr<scratch> scratch_;
  /// Null in a flat team.
  std::unique_ptr<large_team> large_;
  ring_position place_;
  unsigned calls_ = 0;
  /// By collective, by length in powers of four, and by whether this rank needs the ring.
  std::array<std::array<std::array<trials, 2>, 7>, collectives::all_collectives.size()> trials_;
};

/// Spans one collective call of a communicator, however that ends and whichever way it goes. A rank
/// that waits for more from this one then throws, and the next call is not affected.
class call_scope {
 public:
  /// Ends the team, on all ranks alike, if its window is gone or its steps are used up.
  explicit call_scope(std::optional<team>& node) {
    if (!node) return;
    ring_position& place = node->place_;
    const slab_set& slabs = *node->slabs_;
    if (place.last_of_call > last_start || !slabs.is_open()) {
      node.reset();
      return;
    }
    place.step = place.last_of_call;
    last_ = place.last_of_call += steps_per_call;
    done_ = &slabs.of(slabs.rank()).done;
  }
  ~call_scope() {
    if (done_ != nullptr) done_->store(last_, std::memory_order_release);
  }
  call_scope(const call_scope&) = delete;
  call_scope& operator=(const call_scope&) = delete;

 private:
  // slab::combined holds twice a step. This allows 2^41 calls.
  static constexpr std::uint64_t last_start = (std::uint64_t{1} << 63) - 2 * steps_per_call;

  counter* done_ = nullptr;
  std::uint64_t last_ = 0;
};

}  // namespace upsweep::mpi::shared
