// The copy steps of a schedule.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>

#include <upsweep/detail/simd/copy.hpp>

namespace upsweep::collectives {

// A collective on blocks this long overflows the cache, so lines are written without being read.
inline constexpr std::size_t bypass_bytes = std::size_t{4} << 20;

/// memcpy, but with a vector loop from the length at which glibc turns to `rep movsb`. On Zen 3
/// that is several times slower where two arrays from malloc lie a few bytes apart in their pages.
/// `whole` is the length of the block that this is a part of.
inline void copy_bytes(std::byte* to, const std::byte* from, std::size_t bytes,
                       std::size_t whole = 0) {
  constexpr std::size_t long_copy = 2048;
  if (bytes < long_copy) return void(std::memcpy(to, from, bytes));
  const bool bypass = std::max(bytes, whole) >= bypass_bytes;
  simd::copy_lines(to, from, bytes, bypass);
  if (bypass) simd::finish_streaming();
}

}  // namespace upsweep::collectives
