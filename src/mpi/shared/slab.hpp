// What one rank lays out in shared memory for one communicator.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace upsweep::mpi::shared {

// The ring fits in a core's second-level cache, beside the data that passes through it.
inline constexpr std::size_t slot_bytes = 16384, slot_count = 16;

// A rank looks at its peers' progress once in this many short calls.
inline constexpr std::size_t cell_count = 32;

// Processors fetch cache lines in pairs.
inline constexpr std::size_t line_pair = 128;

// Every call has this many steps, whatever it uses of them, so a rank that fails or has another
// length starts the next call where the others do. The 9 moves the start on round the ring: past
// the eight pieces of a middling call, and in time to every place.
inline constexpr std::uint64_t steps_per_call = (std::uint64_t{1} << 22) + 9;

// Pieces of a long call fill at least half a slot, so this many bytes need half of those steps.
inline constexpr std::uint64_t most_call_bytes = steps_per_call * slot_bytes / 4;

using counter = std::atomic<std::uint64_t>;
static_assert(counter::is_always_lock_free, "a lock would be private to one process");

/// Announces a step's data. Short data travels in the same cache line.
struct alignas(line_pair) cell {
  std::byte data[48];
  /// What the owner takes the call to be, so that ranks that disagree find out.
  std::uint64_t call;
  counter step;
};

/// Ranks number their steps alike, from 1. Step s uses cell s and slot s, modulo their counts.
struct slab {
  /// The owner needs nothing more from any rank's steps up to this one.
  alignas(line_pair) counter done;
  /// In a large team: the first step of the owner's latest pass, and what it takes the call to be.
  counter pass, call;
  /// Twice the last step whose share the owner has combined, plus one if its operator threw.
  alignas(line_pair) counter combined;
  /// Each rank adds one, in rank 0's slab, when it will touch none of the slabs again. It is never
  /// reset, so the others can still read it once this slab serves another communicator.
  alignas(line_pair) counter releases;
  cell cells[cell_count];
  alignas(4096) std::byte slots[slot_count][slot_bytes];
};

}  // namespace upsweep::mpi::shared
