// Holding and combining values on a device, where std::optional is not available and a type need
// have no default constructor.
#pragma once

#include <cstring>

#include <upsweep/cuda/types.cuh>
#include <upsweep/detail/cuda/invoke.cuh>

namespace upsweep::cuda::detail {

struct no_buffer {};

/// Room for N values, not initialised.
template <class T, unsigned N = 1, std::size_t Alignment = alignof(T)>
union alignas(Alignment) cells {
  T items[N];

  __host__ __device__ cells() {}  // NOLINT(modernize-use-equals-default): that would be deleted
  __host__ __device__ T& operator[](unsigned i) { return items[i]; }
  __host__ __device__ const T& operator[](unsigned i) const { return items[i]; }
};

/// A value or none. An empty one holds zero bytes, which may be copied but not combined.
template <class T>
struct maybe {
  cells<T> cell;
  bool present;

  __host__ __device__ maybe() : present(false) { memset(static_cast<void*>(&cell), 0, sizeof(T)); }
  __host__ __device__ maybe(const T& value) : present(true) { cell[0] = value; }
  __host__ __device__ explicit operator bool() const { return present; }
  __host__ __device__ const T& operator*() const { return cell[0]; }
};

/// `left` combined with `right`, or `right` if nothing came before it.
template <class Algebra, class T>
UPSWEEP_DEVICE T join(const Algebra& algebra, const maybe<T>& left, const T& right) {
  return left ? algebra.combine(*left, right) : right;
}

/// `left` combined with `right`, where either may be missing.
template <class Algebra, class T>
UPSWEEP_DEVICE maybe<T> join(const Algebra& algebra, const maybe<T>& left, const maybe<T>& right) {
  return right ? maybe<T>(detail::join(algebra, left, *right)) : left;
}

template <class T>
__host__ __device__ constexpr T least(T a, T b) {
  return b < a ? b : a;
}

/// How many of the `size` positions from `first` lie below `count`.
UPSWEEP_DEVICE unsigned share(unsigned count, unsigned first, unsigned size) {
  return count > first ? least(count - first, size) : 0;
}

}  // namespace upsweep::cuda::detail
