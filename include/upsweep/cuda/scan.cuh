// Scans and reductions of arrays in device memory, with the bits of the CPU's.
//
// The operator must be associative and callable on the device. The output may be the input itself.
// A call returns once its work is on the stream: one clearing of scratch and one kernel, which
// reads and writes memory once. Bad arguments throw std::invalid_argument before anything is
// written, and CUDA's failures throw cuda::error.
#pragma once

#include <cstddef>
#include <type_traits>

#include <upsweep/detail/cuda/calls.cuh>

namespace upsweep::cuda {

/// What a call accumulates in, unless its `init` needs a wider type.
template <class In, class Out, class Op = plus, class Init = void>
using scan_t = detail::calculation_t<In, Out, detail::visible_t<Op>, Init>;

/// The scratch that a scan, segmented scan or reduction of up to `n` elements needs, where T is
/// what it accumulates in. For numbers that is 1/64 of a byte for each; none up to 4,096.
template <device_value T, std::copy_constructible Op = plus>
[[nodiscard]] std::size_t scratch_bytes(std::size_t n) {
  // An init may widen a number, so all numbers get the room of the widest.
  using wide = detail::widened_t<T>;
  using form = detail::form_t<std::conditional_t<detail::scalar<wide>, detail::int128, wide>,
                              std::conditional_t<detail::scalar<wide>, plus, Op>>;
  return detail::segmented_bytes<form>(detail::tiles_in(n));
}

/// out[i] = in[0] op ... op in[i].
template <device_value In, device_value Out, std::copy_constructible Op = plus>
void inclusive_scan(const In* in, Out* out, std::size_t n, context where = {}, Op op = {}) {
  detail::scan(in, detail::unsegmented{}, out, n, where, op, false);
}

/// out[i] = init op in[0] op ... op in[i].
template <device_value In, device_value Out, std::copy_constructible Op,
          class Init = scan_t<In, Out, Op>>
void inclusive_scan(const In* in, Out* out, std::size_t n, context where, Op op, const Init& init) {
  detail::scan(in, detail::unsegmented{}, out, n, where, op, false, init);
}

/// out[0] = init, and out[i] = init op in[0] op ... op in[i-1]: the inclusive scan, shifted.
template <device_value In, device_value Out, std::copy_constructible Op = plus,
          class Init = scan_t<In, Out, Op>>
void exclusive_scan(const In* in, Out* out, std::size_t n, context where, const Init& init,
                    Op op = {}) {
  detail::scan(in, detail::unsegmented{}, out, n, where, op, true, init);
}

/// Writes the last value of the inclusive scan to `*out`, in device memory. For an empty input,
/// that is the operator's identity; if it has none, this throws std::invalid_argument.
template <device_value In, device_value Out, std::copy_constructible Op = plus>
void reduce(const In* in, Out* out, std::size_t n, context where = {}, Op op = {}) {
  detail::reduce(in, out, n, where, op);
}

/// Writes the last value of the inclusive scan from `init`, or `init` for an empty input.
template <device_value In, device_value Out, std::copy_constructible Op,
          class Init = scan_t<In, Out, Op>>
void reduce(const In* in, Out* out, std::size_t n, context where, Op op, const Init& init) {
  detail::reduce(in, out, n, where, op, init);
}

}  // namespace upsweep::cuda
