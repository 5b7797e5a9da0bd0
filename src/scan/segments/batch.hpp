// What an instruction set offers for many short slices that lie end to end: segments, or rows.
#pragma once

#include <cstddef>

#include <upsweep/detail/scan/segments/compiled.hpp>

namespace upsweep::detail {

/// One call of a kernel, which writes the inclusive scans of slices stored as E. None is longer
/// than a tile, so none needs an accumulator.
template <class E, class C = E>
struct batch {
  const E* in;
  E* out;            // apart from `in`
  std::size_t most;  // elements to take: no more than the slices have, or than a tile
  std::size_t room;  // elements that may be read and overwritten; at least most - 1
  const C* init;     // comes before each slice, unless null
};

/// Scans as many whole slices as it can, and returns how many, which may be none. It drops any
/// output beyond the room.
template <class E, class C = E>
using batch_kernel = std::size_t (*)(const slice_run&, const batch<E, C>&);

/// Element i of row j is at `first + j * across + i * step`.
template <class E>
struct rows_at {
  E* first;
  std::ptrdiff_t across;
  std::ptrdiff_t step = 1;  // or -1

  /// The lowest address among the first `n` elements of the first row.
  [[nodiscard]] E* lowest(std::ptrdiff_t n) const { return step > 0 ? first : first - (n - 1); }
};

/// `count` > 0 rows, of at most a tile. `out` may be `in`.
template <class E, class C = E>
struct row_batch {
  rows_at<const E> in;
  rows_at<E> out;
  std::size_t length;
  std::size_t count;
  const C* init;
  const C* opening;  // the first output of an exclusive scan, or null
};

/// Writes the scans of all the rows, or writes nothing and returns false.
template <class E, class C = E>
using row_kernel = bool (*)(const row_batch<E, C>&);

// A multiple of this many rows leaves no lane idle.
inline constexpr std::size_t most_lanes = 8;

/// Either kernel may be null.
template <class E, class C = E>
struct batch_kernels {
  batch_kernel<E, C> slices = nullptr;
  row_kernel<E, C> rows = nullptr;
  std::size_t packed_length = 0;  // `rows` puts those of at most this length end to end in vectors

  /// Whether `rows` beats `slices`, with a row in each lane unless it packs them. The other is
  /// quick on a row that is one vector, unless it must go back for the first outputs. On two blocks
  /// or more it beats idle lanes.
  [[nodiscard]] bool suit_rows(std::size_t count, std::size_t length, bool exclusive) const {
    constexpr std::size_t lanes = 32 / sizeof(C);
    if (length <= packed_length) return true;
    if (rows == nullptr || 2 * count < most_lanes) return false;
    if (sizeof(C) == 4 && length <= lanes && !exclusive) return false;
    return length < 2 * order::block_size || 3 * (-count % lanes) <= count;
  }
};

/// The kernels of the active instruction set. Each source file has its own orders.
template <class Op, class T>
const batch_kernels<T>* exact_batch_kernels();
template <class Op, class T>
const batch_kernels<T>& batch_kernels_for(order::any<T, Op>) {
  return *exact_batch_kernels<Op, T>();
}
template <class T>
const batch_kernels<T>& batch_kernels_for(order::sum<T>);
const batch_kernels<double>& batch_kernels_for(order::product<double>);
const batch_kernels<double>& batch_kernels_for(order::log_sum);
const batch_kernels<std::complex<double>>& batch_kernels_for(order::product<std::complex<double>>);

/// The product of floats, which they widen and narrow themselves.
const batch_kernels<float, double>& float_product_batch_kernels();

}  // namespace upsweep::detail
