// Takes one thread's slices through the kernels: in the caller's arrays where it can, and
// otherwise through the ports.
#pragma once

#include <algorithm>
#include <cstddef>

#include <upsweep/detail/simd/copy.hpp>

#include "scan/segments/batch.hpp"
#include "scan/segments/ports.hpp"

namespace upsweep::detail {

/// An operator's kernels for slices of C.
template <class C>
struct slice_kernels {
  batch_kernels<C> values;
  batch_kernels<float, C> floats;                    // for arrays of floats, if C is wider
  void (*any_slice)(ports<C>&, std::size_t length);  // what those leave
};

/// A batch_kernel that puts equal slices in lanes where it can. The scan is exclusive if there is
/// an `opening`, which is each slice's first output; `work.out` is then one past its start.
template <class E, class C>
std::size_t take_batch(const batch_kernels<E, C>& kernels, const slice_run& slices,
                       const batch<E, C>& work, const C* opening) {
  E* const out = work.out - (opening != nullptr ? 1 : 0);
  const std::size_t most = std::min(work.most, work.room);
  if (slices.starts == nullptr && kernels.rows != nullptr &&
      most_lanes / 2 * slices.length <= most) {
    std::size_t count = most / slices.length;
    if (count < slices.count && count > most_lanes) count -= count % most_lanes;
    const auto across = static_cast<std::ptrdiff_t>(slices.length);
    if (kernels.suit_rows(count, slices.length, opening != nullptr) &&
        kernels.rows(
            {{work.in, across}, {out, across}, slices.length, count, work.init, opening})) {
      return count;
    }
  }
  const std::size_t done = kernels.slices(slices, work);
  if (opening != nullptr) {
    const slice_run own = slices;  // which no store can alias
    const auto first = static_cast<E>(*opening);
    for (std::size_t k = 0, end = own.before(done); own.before(k) < end; ++k) {
      out[own.before(k)] = first;
    }
  }
  return done;
}

/// Does the first of `slices`, and any more that the batch kernel takes with it. Returns how many.
template <class C>
std::size_t scan_some(const slice_kernels<C>& kernels, ports<C>& io, const slice_run& slices) {
  const segment_job<C>& job = io.job;
  const bool reduces = job.output == segment_output::total;
  const bool exclusive = job.output == segment_output::exclusive;
  const std::size_t first_length = slices.before(1);
  scratch<C, port_strip<C> + order::block_size> scanned;
  std::size_t done = 0;
  if (kernels.values.slices != nullptr && first_length <= port_strip<C>) {
    const std::size_t room = std::min(io.in.want(first_length), port_strip<C> + order::block_size);
    const std::size_t most = std::min({room, port_strip<C>, slices.before(slices.count)});
    C* const to = reduces ? scanned.values : io.out.next + (exclusive ? 1 : 0);
    done = take_batch(kernels.values, slices, {io.in.next, to, most, room, job.init},
                      exclusive ? &job.empty : nullptr);
  }
  if (done == 0) {
    kernels.any_slice(io, first_length);
    return 1;
  }
  const slice_run own = slices;  // which no store can alias
  C* const out = io.out.next;
  const C empty = job.empty;
  for (std::size_t k = 0, start = 0; reduces && k < done; ++k) {
    const std::size_t end = own.before(k + 1);
    out[k] = *(end > start ? scanned.values + end - 1 : &empty);
    start = end;
  }
  io.in.next += own.before(done);
  io.out.advance(reduces ? done : own.before(done));
  return done;
}

/// `feed(take)` calls `take(slices)` on the runs that make up `elements`, whose outputs
/// start at `first_output`.
template <class C, class Feed>
[[gnu::noinline]] void scan_through_ports(const slice_kernels<C>& kernels,
                                          const segment_job<C>& job, index_range elements,
                                          std::size_t first_output, bool bypass_cache,
                                          const Feed& feed) {
  ports<C> io{job, {job.in, elements}, {job.out, first_output, bypass_cache}};
  feed([&](slice_run slices) {
    while (slices.count > 0) slices.drop(scan_some(kernels, io, slices));
  });
  io.out.finish();
  if (bypass_cache) simd::finish_streaming();
}

/// Scans from `in` straight to `out`, touching `room` elements at most, for as long as the kernel
/// takes slices. Drops those, and returns how many elements they had. The scan is exclusive if
/// there is an `opening`, which is each slice's first output.
template <class E, class C>
std::size_t scan_directly(const batch_kernels<E, C>& kernels, slice_run& slices, const E* in,
                          E* out, std::size_t room, const C* init, const C* opening) {
  const std::size_t shift = opening != nullptr ? 1 : 0;
  const std::size_t total = slices.before(slices.count);
  std::size_t at = 0;
  while (at < total) {
    const std::size_t most = std::min(order::tile_size, total - at);
    const std::size_t done = take_batch(
        kernels, slices, {in + at, out + at + shift, most, room - at - shift, init}, opening);
    if (done == 0) return at;
    at += slices.before(done);
    slices.drop(done);
  }
  slices.count = 0;
  return total;
}

/// Scans or reduces the slices that `feed` gives, as in scan_through_ports().
template <class C, class Feed>
void scan_slices(const slice_kernels<C>& kernels, const segment_job<C>& job, index_range elements,
                 std::size_t first_output, bool bypass_cache, const Feed& feed) {
  const any_array &in = job.in.array, &out = job.out.array;
  const bool floats =
      kernels.floats.slices != nullptr && in.as<float>() != nullptr && out.as<float>() != nullptr;
  const bool values =
      kernels.values.slices != nullptr && in.as<C>() != nullptr && out.as<C>() != nullptr;
  if (!(floats || values) || in.step != 1 || out.step != 1 || job.in.lift != nullptr ||
      in.data == out.data || job.output == segment_output::total || bypass_cache) {
    return scan_through_ports(kernels, job, elements, first_output, bypass_cache, feed);
  }
  std::size_t at = elements.first;
  const std::size_t end = at + elements.count;
  const C* const opening = job.output == segment_output::exclusive ? &job.empty : nullptr;
  feed([&](slice_run slices) {
    const auto take = [&]<class E>(const batch_kernels<E, C>& chosen) {
      at += scan_directly(chosen, slices, in.as<E>() + at, out.as<E>() + at, end - at, job.init,
                          opening);
    };
    while (true) {
      if constexpr (std::same_as<C, double>) {
        if (floats) take(kernels.floats);
      }
      if (values) take(kernels.values);
      if (slices.count == 0) return;
      // Slices like this one may follow, and a tile of them repays the ports.
      slice_run some{slices.starts, slices.length, 1};
      while (some.count < slices.count && slices.before(some.count) < order::tile_size)
        ++some.count;
      const index_range covered{at, slices.before(some.count)};
      scan_through_ports(kernels, job, covered, at, false, [&](const auto& all) { all(some); });
      at += covered.count;
      slices.drop(some.count);
    }
  });
}

}  // namespace upsweep::detail
