// Merrill and Garland's tile status: the descriptors, in scratch memory, through which thread
// blocks pass totals. They are zeroed before each kernel.
//
// A value travels 32 bits at a time, each part in a 64-bit word with a flag of its own. A word is
// written once, atomically, so a reader that sees every flag has the whole value. Nothing else
// passes between blocks, so relaxed atomics are enough and there are no fences.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <upsweep/detail/cuda/forms.cuh>

namespace upsweep::cuda::detail {

template <class T>
struct descriptor {
  static constexpr unsigned size = (sizeof(T) + 3) / 4;
  static constexpr std::uint64_t flag = std::uint64_t{1} << 32;

  std::uint64_t words[size];

  UPSWEEP_DEVICE void publish(const T& value) {
    std::uint32_t parts[size] = {};
    memcpy(parts, &value, sizeof(T));
    UPSWEEP_UNROLL(size)
    for (unsigned i = 0; i < size; ++i) store_relaxed(&words[i], flag | parts[i]);
  }

  /// A private copy, which may be incomplete.
  UPSWEEP_DEVICE descriptor fetch() const {
    descriptor copy;
    UPSWEEP_UNROLL(size)
    for (unsigned i = 0; i < size; ++i) copy.words[i] = load_relaxed(&words[i]);
    return copy;
  }

  // These two are for private copies.

  UPSWEEP_DEVICE bool complete() const {
    std::uint64_t all = flag;
    UPSWEEP_UNROLL(size)
    for (const std::uint64_t word : words) all &= word;
    return all != 0;
  }

  UPSWEEP_DEVICE T value() const {
    std::uint32_t parts[size];
    UPSWEEP_UNROLL(size)
    for (unsigned i = 0; i < size; ++i) parts[i] = static_cast<std::uint32_t>(words[i]);
    cells<T> result;
    memcpy(static_cast<void*>(&result), parts, sizeof(T));
    return result[0];
  }
};

__host__ __device__ constexpr std::uint64_t tiles_in(std::uint64_t n) {
  return n / tile_size + (n % tile_size != 0 ? 1 : 0);
}

/// A tile's slot is its first element's index over 4096. A group's is its last tile's over 64.
/// Only full tiles and groups publish, so no two share a slot, even where segments shift them.
template <class Form>
struct tile_status {
  using total_descriptor = descriptor<typename Form::partial>;
  using carry_descriptor = descriptor<typename Form::carry>;

  // Every block updates the counter, so it gets a cache line that no one polls.
  static constexpr std::size_t counter_bytes = 128;

  unsigned* counter = nullptr;  // null for a single tile, which needs no descriptors
  total_descriptor* tile_totals = nullptr;
  total_descriptor* group_totals = nullptr;
  carry_descriptor* group_carries = nullptr;  // after the group

  static std::size_t groups(std::uint64_t tiles) { return tiles / group_tiles + 1; }

  static std::size_t bytes(std::uint64_t tiles) {
    if (tiles <= 1) return 0;
    return counter_bytes + (tiles + groups(tiles)) * sizeof(total_descriptor) +
           groups(tiles) * sizeof(carry_descriptor);
  }

  /// The descriptors in bytes(tiles) bytes at `memory`.
  static tile_status at(void* memory, std::uint64_t tiles) {
    if (tiles <= 1) return {};
    auto* totals = reinterpret_cast<total_descriptor*>(static_cast<char*>(memory) + counter_bytes);
    return {static_cast<unsigned*>(memory), totals, totals + tiles,
            reinterpret_cast<carry_descriptor*>(totals + tiles + groups(tiles))};
  }

  /// The next slot, for the whole thread block. Blocks may start in any order, but each waits only
  /// for lower slots, whose blocks are therefore running or done.
  UPSWEEP_DEVICE unsigned claim(unsigned& shared) const {
    if (counter == nullptr) return 0;
    if (threadIdx.x == 0) shared = atomicAdd(counter, 1U);
    __syncthreads();
    return shared;
  }
};

}  // namespace upsweep::cuda::detail
