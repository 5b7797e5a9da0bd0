// The units that every order is built from. Changing one changes the bits of results.
#pragma once

#include <cstddef>
#include <cstdint>

#include <upsweep/detail/config.hpp>

namespace upsweep::order {

inline constexpr std::size_t block_levels = 4;
inline constexpr std::size_t block_size = std::size_t{1} << block_levels;  // a few vectors
inline constexpr std::size_t tile_size = 256 * block_size;  // needs only a total from the others
inline constexpr std::size_t group_size = 64 * tile_size;   // one link of the whole array's chain

/// Whether `index` is the last position of a unit of `size` elements.
UPSWEEP_HOST_DEVICE constexpr bool ends(std::size_t size, std::uint64_t index) {
  return index % size == size - 1;
}

/// The elements from `index` up to the next start of a unit: 0 if one starts there.
UPSWEEP_HOST_DEVICE constexpr std::size_t until_start(std::size_t size, std::uint64_t index) {
  return (size - index % size) % size;
}

}  // namespace upsweep::order
