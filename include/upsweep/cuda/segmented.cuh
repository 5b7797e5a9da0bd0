// Scans that start again at each segment. A segment gets the bits that it would get alone.
//
// The rules of scan.cuh apply. A small kernel checks the offsets first: bad ones fail a device-side
// assertion before anything is written, which CUDA reports as cudaErrorAssert and which ends the
// context. To get an exception instead, call check_offsets().
#pragma once

#include <cstddef>

#include <upsweep/cuda/scan.cuh>

namespace upsweep::cuda {

/// Throws std::invalid_argument unless `list` divides `n` elements into segments. Unlike the other
/// calls, this one waits for the stream.
template <class Offset>
void check_offsets(offsets<Offset> list, std::size_t n, cudaStream_t stream = nullptr) {
  detail::checked_argument(list);
  std::uint64_t bad = 0;
  const detail::scratch memory(stream, sizeof bad, {});
  auto* flag = static_cast<std::uint64_t*>(memory.zeroed());
  detail::offsets_kernel<Offset>{list, n, flag}.launch(stream);
  check(cudaMemcpyAsync(&bad, flag, sizeof bad, cudaMemcpyDeviceToHost, stream),
        "checking offsets");
  check(cudaStreamSynchronize(stream), "checking offsets");
  if (bad != 0) detail::reject(detail::offsets_rule());
}

/// The inclusive scan of each segment of the `n` elements.
template <device_value In, class Offset, device_value Out, std::copy_constructible Op = plus>
void segmented_inclusive_scan(const In* in, offsets<Offset> segments, Out* out, std::size_t n,
                              context where = {}, Op op = {}) {
  detail::scan(in, segments, out, n, where, op, false);
}

/// The same, with each segment starting from `init`.
template <device_value In, class Offset, device_value Out, std::copy_constructible Op,
          class Init = scan_t<In, Out, Op>>
void segmented_inclusive_scan(const In* in, offsets<Offset> segments, Out* out, std::size_t n,
                              context where, Op op, const Init& init) {
  detail::scan(in, segments, out, n, where, op, false, init);
}

/// The exclusive scan of each segment, each starting from `init`.
template <device_value In, class Offset, device_value Out, std::copy_constructible Op = plus,
          class Init = scan_t<In, Out, Op>>
void segmented_exclusive_scan(const In* in, offsets<Offset> segments, Out* out, std::size_t n,
                              context where, const Init& init, Op op = {}) {
  detail::scan(in, segments, out, n, where, op, true, init);
}

}  // namespace upsweep::cuda
