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

/// The kernel of the active instruction set, or null. Each source file has its own orders.
template <class Op, class T>
batch_kernel<T> exact_batch_kernel();
template <class Op, class T>
batch_kernel<T> batch_kernel_for(order::any<T, Op>) {
  return exact_batch_kernel<Op, T>();
}
template <class T>
batch_kernel<T> batch_kernel_for(order::sum<T>);
batch_kernel<double> batch_kernel_for(order::product<double>);
batch_kernel<double> batch_kernel_for(order::log_sum);
template <class Order>
batch_kernel<typename Order::value_type> batch_kernel_for(Order) {
  return nullptr;
}

/// The product of floats, which it widens and narrows itself.
batch_kernel<float, double> float_product_batch_kernel();

}  // namespace upsweep::detail
