// Scans that start again at each segment. A segment gets the bits that it would get alone.
//
// The rules of scan.cuh apply. A small kernel checks the offsets first: bad ones fail a device-side
// assertion before anything is written, which CUDA reports as cudaErrorAssert and which ends the
// context. To get an exception instead, call check_offsets().
#pragma once

#include <cstddef>

#include <upsweep/cuda/scan.cuh>
#include <upsweep/detail/cuda/segmented_kernel.cuh>

namespace upsweep::cuda {
namespace detail {

template <class In, class Offset, class Out, class Op, class T>
void segmented_scan_from(const In* in, const offsets<Offset>& list, Out* out, std::size_t n,
                         const context& where, const Op& op, const maybe<T>& init, bool exclusive) {
  using Form = form_t<T, Op>;
  const argument input = checked_argument("the input", in, n);
  const argument output = checked_argument("the output", out, n);
  require_same_or_apart(input, output);
  if (n == 0) return;
  const argument starts = checked_argument(list);
  require_apart(starts, output);
  if (list.segments == 0) reject("there are elements, but no segments");

  const std::uint64_t tiles = tiles_in(n);
  const scratch memory(where, board<Form>::bytes(tiles), {input, output, starts});
  offsets_kernel<Offset>{list, n, nullptr}.launch(where.stream);
  const segmented_kernel<Form, scan_arrays<In, Out>, Offset> kernel{
      {form_of<T>(op), {in, out}, n, init, exclusive},
      board<Form>::at(memory.zeroed(), tiles),
      list};
  detail::launch(kernel, tiles, where.stream);
}

template <class In, class Offset, class Out, class Op, class... Init>
void segmented_scan(const In* in, const offsets<Offset>& list, Out* out, std::size_t n,
                    const context& where, const Op& op, bool exclusive, const Init&... init) {
  const auto from = [&](const auto& start) {
    detail::segmented_scan_from(in, list, out, n, where, op, start, exclusive);
  };
  detail::with_start<In, Out, Op>(exclusive, from, init...);
}

}  // namespace detail

/// The inclusive scan of each segment of the `n` elements.
template <device_value In, class Offset, device_value Out, std::copy_constructible Op = plus>
void segmented_inclusive_scan(const In* in, offsets<Offset> segments, Out* out, std::size_t n,
                              context where = {}, Op op = {}) {
  detail::segmented_scan(in, segments, out, n, where, op, false);
}

/// The same, with each segment starting from `init`.
template <device_value In, class Offset, device_value Out, std::copy_constructible Op,
          class Init = scan_t<In, Out, Op>>
void segmented_inclusive_scan(const In* in, offsets<Offset> segments, Out* out, std::size_t n,
                              context where, Op op, const Init& init) {
  detail::segmented_scan(in, segments, out, n, where, op, false, init);
}

/// The exclusive scan of each segment, each starting from `init`.
template <device_value In, class Offset, device_value Out, std::copy_constructible Op = plus,
          class Init = scan_t<In, Out, Op>>
void segmented_exclusive_scan(const In* in, offsets<Offset> segments, Out* out, std::size_t n,
                              context where, const Init& init, Op op = {}) {
  detail::segmented_scan(in, segments, out, n, where, op, true, init);
}

}  // namespace upsweep::cuda
