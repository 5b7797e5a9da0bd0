// Scans and reductions of arrays in device memory, with the bits of the CPU's.
//
// The operator must be associative and callable on the device. The output may be the input itself.
// A call returns once its work is on the stream: one clearing of scratch and one kernel, which
// reads and writes memory once. Bad arguments throw std::invalid_argument before anything is
// written, and CUDA's failures throw cuda::error.
#pragma once

#include <cstddef>
#include <type_traits>

#include <upsweep/cuda/launch.cuh>

namespace upsweep::cuda {
namespace detail {

template <class In, class Out, class Op, class... Init>
void scan(const In* in, Out* out, std::size_t n, const context& where, const Op& op, bool exclusive,
          const Init&... init) {
  const argument input = checked_argument("the input", in, n);
  const argument output = checked_argument("the output", out, n);
  require_same_or_apart(input, output);
  const auto from = [&]<class T>(const maybe<T>& start) {
    const job<form_t<T, Op>, scan_arrays<In, Out>> work{
        form_of<T>(op), {in, out}, n, start, exclusive};
    detail::launch_scan(work, where, {input, output});
  };
  detail::with_start<In, Out, Op>(exclusive, from, init...);
}

/// Writes one value. A copy from the host would wait for the stream, and a graph would keep its
/// address rather than its value.
template <class T>
struct assign_kernel {
  using storage = no_buffer;
  static constexpr unsigned threads = 1;
  static constexpr unsigned resident_blocks = 1;

  T* target;
  T value;

  UPSWEEP_DEVICE void run(storage&) const { *target = value; }
};

template <class In, class Out, class Op, class T>
void reduce_from(const In* in, Out* out, std::size_t n, const context& where, const Op& op,
                 const maybe<T>& init) {
  const argument input = checked_argument("the input", in, n);
  const argument output = checked_argument("the output", out, 1);
  require_apart(input, output);
  if (n != 0) {
    const job<form_t<T, Op>, reduce_arrays<In, Out>> work{
        form_of<T>(op), {in, out}, n, init, false};
    detail::launch_scan(work, where, {input, output});
  } else if (init) {
    detail::launch(assign_kernel<Out>{out, static_cast<Out>(*init)}, 1, where.stream);
  } else if constexpr (has_identity<Op, T>) {
    const auto identity = static_cast<Out>(traits_of<Op, T>::identity());
    detail::launch(assign_kernel<Out>{out, identity}, 1, where.stream);
  } else {
    reject("an empty input has no reduction, as the operator has no identity and no init is given");
  }
}

template <class In, class Out, class Op, class... Init>
void reduce(const In* in, Out* out, std::size_t n, const context& where, const Op& op,
            const Init&... init) {
  const auto from = [&](const auto& start) { detail::reduce_from(in, out, n, where, op, start); };
  detail::with_start<In, Out, Op>(n == 0, from, init...);
}

}  // namespace detail

/// The scratch that a scan, segmented scan or reduction of up to `n` elements needs, where T is
/// what it accumulates in. For numbers that is 1/128 of a byte for each; none up to 4,096.
template <device_value T, std::copy_constructible Op = plus>
[[nodiscard]] std::size_t scratch_bytes(std::size_t n) {
  // An init may widen a number, so all numbers get the room of the widest.
  using widest = std::conditional_t<detail::scalar<T>, detail::int128, T>;
  using form = detail::form_t<widest, std::conditional_t<detail::scalar<T>, plus, Op>>;
  return detail::board<form>::bytes(detail::tiles_in(n));
}

/// out[i] = in[0] op ... op in[i].
template <device_value In, device_value Out, std::copy_constructible Op = plus>
void inclusive_scan(const In* in, Out* out, std::size_t n, context where = {}, Op op = {}) {
  detail::scan(in, out, n, where, op, false);
}

/// out[i] = init op in[0] op ... op in[i].
template <device_value In, device_value Out, std::copy_constructible Op,
          class Init = scan_t<In, Out, Op>>
void inclusive_scan(const In* in, Out* out, std::size_t n, context where, Op op, const Init& init) {
  detail::scan(in, out, n, where, op, false, init);
}

/// out[0] = init, and out[i] = init op in[0] op ... op in[i-1]: the inclusive scan, shifted.
template <device_value In, device_value Out, std::copy_constructible Op = plus,
          class Init = scan_t<In, Out, Op>>
void exclusive_scan(const In* in, Out* out, std::size_t n, context where, const Init& init,
                    Op op = {}) {
  detail::scan(in, out, n, where, op, true, init);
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
