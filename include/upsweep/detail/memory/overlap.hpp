// Whether two runs of bytes overlap. Every layer's check of its arguments comes down to this.
//
// The CUDA layer links no library and is compiled by nvcc, so this header stands alone.
#pragma once

#include <cstddef>
#include <cstdint>

namespace upsweep::detail {

enum class overlap {
  apart,
  same_start,
  partial,
  unknown,  // only of ranges whose elements have no address
};

/// Holds an integer, since pointers into different objects have no order.
struct byte_range {
  std::uintptr_t first = 0;
  std::size_t size = 0;
};

template <class T>
byte_range byte_range_of(const T* data, std::size_t count) {
  return {reinterpret_cast<std::uintptr_t>(data), count * sizeof(T)};
}

template <class Span>
byte_range byte_range_of(const Span& span) {
  return byte_range_of(span.data(), span.size());
}

/// Two intervals meet if the later starts inside the earlier. An empty one meets nothing.
constexpr overlap overlap_of(byte_range a, byte_range b) {
  if (a.size == 0 || b.size == 0) return overlap::apart;
  if (a.first >= b.first + b.size || b.first >= a.first + a.size) return overlap::apart;
  return a.first == b.first ? overlap::same_start : overlap::partial;
}

constexpr bool apart(byte_range a, byte_range b) { return overlap_of(a, b) == overlap::apart; }

/// Whether the two are the same bytes, or share none: what a call that may work in place needs.
constexpr bool same_or_apart(byte_range a, byte_range b) {
  return (a.first == b.first && a.size == b.size) || apart(a, b);
}

}  // namespace upsweep::detail
