// The copy steps of a schedule.
#pragma once

#include <cstddef>
#include <cstring>

namespace upsweep::collectives {

void copy_long(std::byte* to, const std::byte* from, std::size_t bytes);

/// memcpy, but with a vector loop from the length at which glibc turns to `rep movsb`. On Zen 3
/// that is several times slower where two arrays from malloc lie a few bytes apart in their pages.
inline void copy_bytes(std::byte* to, const std::byte* from, std::size_t bytes) {
  constexpr std::size_t long_copy = 2048;
  if (bytes >= long_copy) return copy_long(to, from, bytes);
  std::memcpy(to, from, bytes);
}

}  // namespace upsweep::collectives
