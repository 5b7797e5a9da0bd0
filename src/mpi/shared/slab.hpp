// What one rank lays out in shared memory for one communicator.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace upsweep::mpi::shared {

// Every rank reads a flag of every other, which stops paying on larger nodes than this.
inline constexpr int most_ranks = 64;

// The ring fits in a core's second-level cache, beside the data that passes through it.
inline constexpr std::size_t slot_bytes = 16384, slot_count = 16;

// A rank looks at its peers' progress once in this many short calls.
inline constexpr std::size_t cell_count = 32;

// Processors fetch cache lines in pairs.
inline constexpr std::size_t line_pair = 128;

using counter = std::atomic<std::uint64_t>;
static_assert(counter::is_always_lock_free, "a lock would be private to one process");

/// Announces a step's data. Short data travels in the same cache line.
struct alignas(line_pair) cell {
  std::byte data[48];
  /// Of the whole call's block, so that ranks that disagree find out.
  std::uint64_t call_bytes;
  counter step;
};

/// Ranks number their steps alike, from 1. Step s uses cell s and slot s, modulo their counts.
struct slab {
  /// The owner needs nothing more from any rank's steps up to this one.
  alignas(line_pair) counter done;
  /// Twice the last step whose share the owner has combined, plus one if its operator threw.
  alignas(line_pair) counter combined;
  /// How many ranks may still touch this slab.
  alignas(line_pair) counter users;
  cell cells[cell_count];
  alignas(4096) std::byte slots[slot_count][slot_bytes];
};

}  // namespace upsweep::mpi::shared
