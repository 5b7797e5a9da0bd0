// The two groupings of a block. push() takes the element at `index` and returns the block's
// prefix up to it.
#pragma once

#include <optional>
#include <utility>

#include <upsweep/order/sizes.hpp>

// Around code in which GCC takes the copying of an empty std::optional for a read of its value.
#if defined(__GNUC__) && !defined(__clang__)
#define UPSWEEP_BEGIN_OPTIONALS \
  _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wmaybe-uninitialized\"")
#define UPSWEEP_END_OPTIONALS _Pragma("GCC diagnostic pop")
#else
#define UPSWEEP_BEGIN_OPTIONALS
#define UPSWEEP_END_OPTIONALS
#endif

UPSWEEP_BEGIN_OPTIONALS
namespace upsweep::order {

/// `left` combined with `right`, or `right` if nothing came before it.
template <class Order, class T>
T join(const Order& order, const std::optional<T>& left, const T& right) {
  return left ? order.combine(*left, right) : right;
}

/// The Sklansky network, one element at a time: each set bit of the index adds, on the left, the
/// total of the half that the bit skips.
template <class T>
struct sklansky_block {
  T left_half[block_levels] = {};

  UPSWEEP_ANY_CALLEE
  template <class Order>
  UPSWEEP_HOST_DEVICE T push(const Order& order, T value, std::uint64_t index) {
#ifndef __CUDACC__  // nvcc unrolls this unasked, and warns of the pragma
#pragma GCC unroll 4
#endif
    for (std::size_t level = 0; level < block_levels; ++level) {
      const std::size_t half = std::size_t{1} << level;
      if ((index & half) != 0) {
        value = order.combine(left_half[level], value);
      } else if (ends(half, index)) {
        left_half[level] = value;
      }
    }
    return value;
  }
};

/// The plain loop: the fewest calls, for operators of unknown cost.
template <class T>
struct serial_block {
  std::optional<T> prefix;

  template <class Order>
  const T& push(const Order& order, T value, std::uint64_t index) {
    if (index % block_size == 0 || !prefix) {
      prefix = std::move(value);
    } else {
      *prefix = order.combine(*prefix, value);
    }
    return *prefix;
  }
};

}  // namespace upsweep::order
UPSWEEP_END_OPTIONALS
